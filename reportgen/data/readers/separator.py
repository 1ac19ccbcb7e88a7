"""Which character parts the cells of a text file."""

import csv
import re
from collections import Counter
from typing import NamedTuple

from reportgen.data.layout.kinds import DATE, NUMBER, kinds_of

SPACES, WIDE_SPACES = " ", "  "
_CANDIDATES = ("\t", ";", "|", ",", SPACES, WIDE_SPACES)
_QUOTED = rb'"(?:[^"\\]|\\.)*"(?!\S)|'
_ALIGNED_CELL = {
    SPACES: re.compile(_QUOTED + rb"\S+"),
    WIDE_SPACES: re.compile(_QUOTED + rb"\S+(?:(?!(?<=[0-9]) [-.0-9]) \S+)*"),
}
"""Where two spaces part the cells, one may stand inside a label but not between numbers."""
_FIRST_LINES = 10
_LINES_JUDGED = 40
_CELLS_JUDGED = 12


class _Merit(NamedTuple):
    characters: int
    values: int
    """Cells that are numbers or dates; `characters` is their total length."""
    rows: int
    """Of the most common length."""
    share: float
    """Of the cells that are numbers or dates."""


def split(line: str, separator: str) -> list[str]:
    if '"' not in line:
        return line.split(separator)
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return line.split(separator)


def spaces_to_tabs(line: bytes, separator: str) -> bytes:
    """One line of aligned columns, without its line end."""
    if separator == SPACES and b'"' not in line:
        return b"\t".join(line.split())
    return b"\t".join(_ALIGNED_CELL[separator].findall(line)).replace(b'\\"', b'""')


def find_separator(head: str) -> str:
    """The one that gives rows of equal length with the most text in numbers and dates."""
    lines = [line for line in re.split(r"[\r\n]+", head) if line.strip()]
    lines = lines[:_FIRST_LINES] + lines[_FIRST_LINES :: max(len(lines) // _LINES_JUDGED, 1)]
    present = [mark for mark in _CANDIDATES if any(mark in line.strip(" ") for line in lines)]
    if len(present) < 2:
        return present[0] if present else ","
    merits = {mark: _merit(lines, mark) for mark in present}
    best = present[0]
    for rival in present[1:]:
        if rival[0] == " " and best[0] != " ":
            wins = _far_better(merits[rival], merits[best], len(lines))
        else:
            wins = _better(merits[rival], merits[best])
        best = rival if wins else best
    return best


def _better(rival: _Merit, best: _Merit) -> bool:
    """The candidates come in the order of how seldom they occur inside a cell."""
    if 4 * best.rows < 3 * rival.rows or (rival.share > 0.5 and not best.values):
        return True
    gains = [ours - theirs for ours, theirs in zip(rival[:3], best[:3], strict=True)]
    return min(gains) >= 0 and max(gains) > 0


def _far_better(spaced: _Merit, marked: _Merit, lines: int) -> bool:
    """Spaces also part the words of a label, so they have to find far more."""
    if 2 * marked.rows <= lines:
        return spaced > marked
    return spaced.characters > 2 * marked.characters and spaced.share > 0.6


def _merit(lines: list[str], separator: str) -> _Merit:
    if separator[0] == " ":
        lines = [spaces_to_tabs(line.encode(), separator).decode() for line in lines]
        separator = "\t"
    rows = [row for line in lines if len(row := split(line, separator)) > 1]
    if not rows:
        return _Merit(0, 0, 0, 0.0)
    width = Counter(map(len, rows)).most_common(1)[0][0]
    usual = [row[:_CELLS_JUDGED] for row in rows if len(row) == width]
    values = [
        len("".join(cell.split()))
        for row in usual
        for cell, kind in zip(row, kinds_of(row), strict=False)
        if kind in (NUMBER, DATE)
    ]
    return _Merit(sum(values), len(values), len(usual), len(values) / sum(map(len, usual)))
