import re
import unicodedata

from hypothesis import given, settings
from hypothesis import strategies as st

from reportgen.runs.names import distinct_names

AWKWARD = ["..", ".", "", "a/b", "a b", "A\\B", "CON", "nul", "é", "e\u0301", "x" * 300, "x" * 301]


def test_ordinary_names_stay_readable():
    assert distinct_names(["North", "New York", "東京都"]) == ["North", "New-York", "東京都"]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.text() | st.sampled_from(AWKWARD), unique=True))
def test_any_names_are_safe_and_distinct(texts):
    names = distinct_names(texts)
    assert len({unicodedata.normalize("NFD", name).casefold() for name in names}) == len(texts)
    for name in names:
        assert re.fullmatch(r"\w[\w~-]*", name)
        assert len(name.encode()) <= 120
        assert name.upper() not in ("CON", "NUL")
