"""Text or codes to levels."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

import numpy as np

from reportgen.data.dataset import Column
from reportgen.data.parsing.number_spellings import MISSING_ANYWHERE, plain
from reportgen.data.parsing.rules import ColumnRules, Typed

_WORDS = re.compile(r"[^\W\d]{3}\D*|no", re.IGNORECASE)
_OTHER_PLACES = ["UK", "EL", "XK", "EU", "EA", "OC", "AP", "APAC", "ASIA", "EMEA", "LATAM", "ROW"]
"""Codes beside which NA is Namibia or North America, though they are not ISO's."""


def tidy(text: str) -> str:
    """Texts that look the same are the same."""
    return unicodedata.normalize("NFC", " ".join(text.replace("\0", "").split()))


def number_text(value: float) -> str:
    return str(int(value)) if value.is_integer() and abs(value) < 1e16 else repr(value)


def from_texts(
    texts: list[str], codes: np.ndarray, rules: ColumnRules, numbers: np.ndarray | None = None
) -> Typed:
    """Sorted levels; by `numbers`, one a text, where the texts are numeric codes."""
    names = [tidy(text) for text in texts]
    merged: tuple[str, ...] = ()
    if numbers is None:
        present = set(names)
        absent = present & (MISSING_ANYWHERE - _real_levels(present) | set(rules.spec.missing))
        if not rules.is_categorical:
            usual = usual_spellings(names, codes)
            names = [usual.get(name, name) for name in names]
            merged = tuple(sorted(usual))
        levels, level_numbers = sorted(set(names) - absent), None
    else:
        by_name = dict(zip(names, numbers.tolist(), strict=True))
        absent = {name for name, number in by_name.items() if np.isnan(number)}
        levels = sorted(by_name.keys() - absent, key=lambda name: (by_name[name], name))
        level_numbers = tuple(by_name[level] for level in levels)
    column = Column("category", recoded(names, codes, levels), tuple(levels), level_numbers)
    return Typed(column, missing_marks=tuple(sorted(absent - {""})), merged=merged)


def recoded(names: list[str], codes: np.ndarray, levels: list[str]) -> np.ndarray:
    """Codes into `names` as codes into `levels`, with -1 for the rest."""
    position = {level: index for index, level in enumerate(levels)}
    return np.array([*(position.get(name, -1) for name in names), -1], np.int32)[codes]


def from_numbers(values: np.ndarray, labels: Mapping[float, str]) -> Column:
    """Levels in numeric order, under their labels where they have any."""
    present = ~np.isnan(values)
    numbers, inverse = np.unique(values[present], return_inverse=True)
    codes = np.full(len(values), -1, np.int32)
    codes[present] = inverse
    names = {n: tidy(labels.get(n, "")) or number_text(n) for n in numbers.tolist()}
    if len(set(names.values())) < len(names):
        names = {n: f"{name} ({number_text(n)})" for n, name in names.items()}
    return Column("category", codes, tuple(names.values()), tuple(names))


def bare_word(name: str) -> str:
    """A level without the case, width or full stop that would not make it another level."""
    word = plain(name)
    return word.rstrip(".").casefold() if _WORDS.fullmatch(word) else word


def usual_spellings(names: list[str], codes: np.ndarray) -> dict[str, str]:
    """'west' and 'West.' are the more frequent 'West'. Short codes such as Aa and AA differ."""
    counts: Counter[str] = Counter()
    for name, count in zip(names, np.bincount(codes, minlength=len(names)).tolist(), strict=True):
        counts[name] += count
    usual: dict[str, str] = {}
    rarer = {}
    for name in sorted(counts.keys() - MISSING_ANYWHERE, key=lambda name: (-counts[name], name)):
        word = bare_word(name)
        if usual.setdefault(word, name) != name:
            rarer[name] = usual[word]
    return rarer


def _real_levels(present: set[str]) -> set[str]:
    """Marks that mean something among these levels: NA is Namibia beside DE and FR."""
    others = present - MISSING_ANYWHERE
    is_place = "NA" in present and 10 * len(others & _place_codes()) > 7 * len(others)
    return ({"NA"} if is_place else set()) | ({"-", "--"} if "+" in others else set())


@cache
def _place_codes() -> frozenset[str]:
    countries = (files("tzdata") / "zoneinfo" / "iso3166.tab").read_text(encoding="utf-8")
    return frozenset(re.findall(r"^[A-Z]{2}\b", countries, re.MULTILINE) + _OTHER_PLACES)
