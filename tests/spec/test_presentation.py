import pytest

from reportgen.errors import InputError
from reportgen.spec import parse_spec

MODEL = {"model": [{"name": "A", "formula": "y ~ x"}]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"report": {"sections": ["scorebord"]}}, "Did you mean 'scoreboard'"),
        ({"report": {"sections": ["lasso", "lasso"]}}, "listed twice"),
        ({"report": {"sections": []}}, "report.sections"),
        ({"report": {"commentary": {"finding": "Hm."}}}, "Did you mean 'findings'"),
        ({"report": {"sections": ["lasso"], "commentary": {"sample": "x"}}}, "add it to"),
        ({"table": {"statistics": ["adjr2"]}}, "Did you mean 'adj_r2'"),
        ({"table": {"stars": [5, 1]}}, "table.stars"),
        ({"table": {"digits": 0}}, "table.digits"),
    ],
)
def test_a_mistake_is_refused_with_its_remedy(content, message):
    with pytest.raises(InputError, match=message):
        parse_spec(MODEL | content)


def test_stars_are_sorted_or_switched_off():
    assert parse_spec(MODEL | {"table": {"stars": [0.001, 0.05]}}).table.stars == (0.05, 0.001)
    assert parse_spec(MODEL | {"table": {"stars": False}}).table.stars == ()


def test_a_hidden_term_names_its_own_row():
    assert parse_spec(MODEL | {"table": {"hide": ["region"]}}).table.hide == {"region": ("region",)}
