"""The policy and wage-gap jobs run as written, and open with the sentence that they quote."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

import reportgen
from reportgen.cli.main import main

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(("job", "data"), [("policy", "castle"), ("wage-gap", "wages")])
def test_a_job_gives_what_its_page_says(job, data, tmp_path, monkeypatch):
    page = (ROOT / f"docs/jobs/{job}.md").read_text("utf-8")
    blocks = dict(re.findall(r"^```(\w+)\n(.*?)^```", page, re.M | re.S))
    _, *arguments = shlex.split(blocks["sh"])
    shutil.copy(ROOT / f"sample_data/{data}.csv", tmp_path)
    monkeypatch.chdir(tmp_path)
    Path(arguments[1]).write_text(blocks["toml"], "utf-8")

    result = CliRunner().invoke(main, arguments)
    assert result.exit_code == 0, result.output
    named = re.findall(r"reports/[\w/.-]+", page)
    assert named and all(list(tmp_path.glob(f"{name}*")) for name in named)
    opening = reportgen.run(arguments[1]).to_dict()["findings"][0]["message"]
    assert " ".join(opening.split()).startswith(" ".join(re.findall(r"^> (.*)", page, re.M)))
