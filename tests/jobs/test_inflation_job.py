"""The manual's inflation note, on seeded files of the same shapes. statsmodels gives the truth."""

import os
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
from click.testing import CliRunner
from statsmodels.tsa.ar_model import AutoReg
from support.runs import mail_server

from reportgen.cli.main import main

PAGE = (Path(__file__).parents[2] / "docs/jobs/inflation.md").read_text("utf-8")
BLOCKS = dict(re.findall(r"^```(\w+)\n(.*?)^```", PAGE, re.M | re.S))


def download(folder, last):
    """The three files once the CPI of month `last` is out. Gives the inflation rate."""
    random = np.random.default_rng(0)
    months, days = pd.period_range("1992", "2004-12", freq="M"), pd.bdate_range("1992", "2005")
    cpi = pd.Series(140 + random.normal(0.3, 0.3, len(months)).cumsum(), months).round(1)[:last]
    oil = pd.Series(30 * np.exp(random.normal(0, 0.01, len(days)).cumsum()), days)[:last]
    jobless = pd.Series(random.normal(6, 0.5, 52), pd.period_range("1992", periods=52, freq="Q"))
    jobless = jobless[jobless.index.end_time <= cpi.index[-1].end_time].to_timestamp()
    table = cpi.groupby([cpi.index.year, cpi.index.strftime("%b")], sort=False).first().unstack()
    table.rename_axis("Year").to_csv(folder / "cpi.csv")
    oil.round(2).rename_axis("Date").rename("Price").to_csv(folder / "oil.csv")
    jobless.round(1).rename_axis("observation_date").rename("UNRATE").to_csv(folder / "unrate.csv")
    for path in folder.glob("*.csv"):
        os.utime(path, (0, 0))
    return 100 * cpi.pct_change(12).dropna()


def test_the_note_is_mailed_and_scored_a_month_later(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    spec = BLOCKS["toml"].replace("[schedule]", '[schedule]\nformats = "json"')
    (tmp_path / "inflation.toml").write_text(spec + 'attach = ["json"]\n', "utf-8")
    past = download(tmp_path, "2003-12").to_numpy()
    with mail_server() as box:
        monkeypatch.setenv("REPORTGEN_SMTP", f"smtp://127.0.0.1:{box.port}")
        for line in BLOCKS["sh"].splitlines():
            result = CliRunner().invoke(main, shlex.split(line, comments=True)[1:])
            assert result.exit_code == 0, result.output
        outcome = download(tmp_path, "2004-01").iloc[-1]
        assert (
            CliRunner().invoke(main, ["run", "inflation.toml", "--format", "json"]).exit_code == 0
        )
        first, second = box.take()["chief"]
    expected = AutoReg(past, [1, 2, 12, 13]).fit().forecast(1)[0]
    assert f"Inflation is forecast at {expected:.2f}% in 2004-01 (95% interval" in first
    assert second.startswith("Inflation to 2004-01")
    assert second.index("is forecast at") < second.index("What changed")
    assert f"the outcome was {abs(outcome - expected):.2f} percentage points" in second
