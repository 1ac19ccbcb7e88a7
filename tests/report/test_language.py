import re
import tomllib
from string import Formatter

import pytest

from reportgen.report.language import Language
from reportgen.system.resources import bundled

TEXT = bundled("templates") / "text"
TOPICS = sorted({path.name for path in TEXT.glob("*/*.toml")})


def entries(table, prefix=""):
    for key, value in table.items():
        if isinstance(value, dict):
            yield from entries(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def texts(code, topic):
    return dict(entries(tomllib.loads((TEXT / code / topic).read_text(encoding="utf-8"))))


def fields(text):
    return [(name, form) for _, name, form, _ in Formatter().parse(text) if name]


@pytest.mark.parametrize("topic", TOPICS)
def test_both_languages_have_the_same_keys_and_fields(topic):
    english, japanese = texts("en", topic), texts("ja", topic)
    assert english.keys() == japanese.keys()
    for key, text in english.items():
        # A field that only picks singular or plural needs no counterpart in Japanese.
        shown = {name for name, form in fields(text) if "|" not in form}
        given = {name for name, _ in fields(text)}
        assert shown <= {name for name, _ in fields(japanese[key])} <= given, key


def test_lists_are_joined_and_cut_short():
    say = Language("en")
    assert say.listed(["a"]) == "a"
    assert say.listed(list("abc")) == "a, b and c"
    assert say.listed(list("abcdefghij")) == "a, b, c, d, e, f and 4 more"
    assert Language("ja").listed(list("abc")) == "a、b、c"


def test_a_word_agrees_with_its_number():
    say = Language("en")
    assert say("common.observations", n=1) == "1 observation"
    assert say("common.observations", n=1879) == "1,879 observations"


def test_sentences_run_on_without_spaces_in_japanese():
    assert Language("en").sentences("A.", "", "B.") == "A. B."
    assert Language("ja").sentences("甲。", "", "乙。") == "甲。乙。"


def test_braces_in_a_value_stay_text():
    assert Language("en")("common.pair", name="{value}", value="{0.x}") == "{value}: {0.x}"


def test_japanese_uses_the_fields_own_terms():
    text = "".join(path.read_text(encoding="utf-8") for path in (TEXT / "ja").glob("*.toml"))
    for term in ("自由度調整済み決定係数", "交差検証法", "1標準誤差ルール", "解パス"):
        assert re.search(term, text)
