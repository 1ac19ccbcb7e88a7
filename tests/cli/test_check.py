import pytest
from click.testing import CliRunner

from reportgen.cli.main import main

ROWS = [
    f"{'ab'[row % 2]};{row},5;{'..' if row < 3 else row**2};{row or 'oops'}" for row in range(40)
]
DATA = "\n".join(["Survey", "", "firm;x;y;\x1b[31mspare", *ROWS, "Source: Office", ""])


@pytest.fixture
def check(tmp_path):
    def run(formula="y ~ x", top=""):
        (tmp_path / "data.csv").write_text(DATA)
        spec = f'{top}\n[data]\npath = "data.csv"\n[[model]]\nname = "M"\nformula = "{formula}"\n'
        (tmp_path / "spec.toml").write_text(spec)
        result = CliRunner().invoke(main, ["check", str(tmp_path / "spec.toml")])
        assert {path.name for path in tmp_path.iterdir()} == {"data.csv", "spec.toml"}
        return result

    return run


def test_it_shows_layout_types_missing_values_and_the_sample(check):
    result = check()
    assert result.exit_code == 0
    words = " ".join(result.stdout.split())
    assert (
        "separated by semicolons. The header is on line 3, and the data starts on line 4" in words
    )
    assert "1 line below the table" in words
    assert "firm Category, 2 levels 0 x Number, decimal comma 0" in words
    assert "M: 37 of 40 rows. 3 Missing (y)" in words


def test_an_unused_faulty_column_is_listed_and_stops_nothing(check):
    result = check()
    assert (result.exit_code, "'oops' is not a number" in result.stdout) == (0, True)
    assert "\x1b" not in result.stdout


def test_the_reading_is_shown_before_an_error(check):
    result = check("y ~ z")
    assert result.exit_code == 2
    assert "The header is on line 3" in result.stdout
    assert "no column 'z'" in result.stderr


def test_each_group_has_its_sample(check):
    words = " ".join(check(top='by = "firm"').stdout.split())
    assert "firm = a M: 18 of 20 rows" in words
    assert "firm = b M: 19 of 20 rows" in words


def test_japanese(check):
    assert "見出しは3行目にあり" in check(top='language = "ja"').stdout
