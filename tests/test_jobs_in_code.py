"""The manual's loan-default and notebook pages do what they say."""

import re
import shlex
import shutil

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from click.testing import CliRunner
from test_docs import ROOT, blocks

from reportgen.cli.main import main

JOBS = ROOT / "docs/jobs"


def loans(n=300):
    """A stand-in with some of credit_data's columns."""
    draw = np.random.default_rng(1)
    frame = pd.DataFrame({"Income": draw.gamma(4, 35, n), "Amount": draw.gamma(5, 200, n)})
    frame["Home"] = draw.choice(["owner", "parents", "rent"], n)
    index = frame.Amount / 500 - frame.Income / 50 - (frame.Home == "owner")
    return frame.assign(Status=np.where(index > draw.logistic(size=n), "bad", "good"))


def test_new_loans_are_scored_by_their_chance_of_default(tmp_path, monkeypatch):
    page, frame = JOBS / "loan-default.md", loans()
    monkeypatch.chdir(tmp_path)
    frame.to_csv("loans.csv", index=False)
    frame.drop(columns="Status").to_csv("applications.csv", index=False)
    quicker = "[validation]\nfolds = 3\n"
    (tmp_path / "loans.toml").write_text(blocks(page, "toml")[0] + quicker, "utf-8")
    run, predict = (shlex.split(line)[1:] for line in blocks(page, "sh")[0].splitlines())
    for arguments in ([*run, "--format", "html"], [*predict, "--model", "Logit"]):
        result = CliRunner().invoke(main, arguments)
        assert result.exit_code == 0, result.output
    assert "AUC is" in (tmp_path / "reports/loans.html").read_text("utf-8")
    frame["bad"] = (frame.Status == "bad") * 1
    expected = smf.logit("bad ~ Income + Amount + Home", frame).fit(disp=0).predict()
    assert pd.read_csv("scored.csv").prediction.to_numpy() == pytest.approx(expected)


def test_the_notebook_gives_the_sentence_that_it_quotes(tmp_path, monkeypatch):
    page, names = JOBS / "notebook.md", {}
    shutil.copy(ROOT / "sample_data/wages.csv", tmp_path)
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks(page, "python")), names)
    quoted = " ".join(re.findall(r"^> (.*)", page.read_text("utf-8"), re.M))
    assert names["report"].to_dict()["findings"][0]["message"].startswith(quoted)
    assert (tmp_path / "schooling.pdf").stat().st_size
    plain = smf.ols("np.log(wage) ~ educ + exper + region", names["wages"]).fit()
    assert names["results"].bse["educ"] == pytest.approx(plain.HC3_se["educ"])
