"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner

import reportgen
from reportgen.cli.main import main
from reportgen.spec import Spec, parse_spec

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if blocks(page, language)], ids=lambda page: page.name
    )


@pytest.fixture
def folder(tmp_path, monkeypatch):
    shutil.copy(ROOT / "sample_data/wages.csv", tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pages_with("toml")
def test_specs_are_valid_and_whole_ones_run(page, folder):
    for text in blocks(page, "toml"):
        spec = parse_spec(tomllib.loads(text))
        assert spec.model_fields_set
        if spec.model:
            assert len(reportgen.run(spec).scoreboard) >= len(spec.model)


@pages_with("python")
def test_python_examples_write_their_reports(page, folder):
    code = "\n".join(blocks(page, "python"))
    exec(code, {})
    saved = re.findall(r'\.save\("(.*?)"\)', code)
    assert saved
    assert all((folder / name).stat().st_size for name in saved)


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", ROOT / "docs/tutorial.md"], ids=["readme", "tutorial"]
)
def test_commands_succeed(page, folder):
    (folder / "study.toml").write_text("".join(blocks(page, "toml")), "utf-8")
    for line in "".join(blocks(page, "sh")).splitlines():
        program, *arguments = shlex.split(line, comments=True)
        result = CliRunner().invoke(main, arguments)
        assert (program, result.exit_code) == ("reportgen", 0), result.output
    assert (folder / "reports/wages.pdf").exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.M | re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_readme_quotes_the_first_sentence_of_the_demo():
    quoted = " ".join(re.findall(r"^> (.*)", PAGES[0].read_text("utf-8"), re.M))
    report = reportgen.run(ROOT / "sample_data/wages.toml")
    assert report.to_dict()["findings"][0]["message"].startswith(quoted)
    assert quoted.endswith(").")


def test_every_spec_key_is_documented():
    schema = Spec.model_json_schema()
    keys = {key for table in [schema, *schema["$defs"].values()] for key in table["properties"]}
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    assert {
        key for key in keys if not re.search(rf"(`|^)\[*([a-z]+\.)?{key}\b", manual, re.M)
    } == set()
