"""Which character parts the cells of a text file."""

import csv
import re
from collections import Counter

from reportgen.data.kinds import DATE, NUMBER, kinds_of

SPACES, WIDE_SPACES = " ", "  "
_CANDIDATES = ("\t", ";", "|", ",", SPACES, WIDE_SPACES)
_LINES_JUDGED = 40
_CELLS_JUDGED = 12


def split(line: str, separator: str) -> list[str]:
    if '"' not in line:
        return line.split(separator)
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return line.split(separator)


def spaces_to_tabs(text: str, separator: str) -> str:
    """Aligned columns as tab-separated ones, line for line."""
    if separator == SPACES and '"' not in text:
        lines = re.split(r"\r\n|\r", text) if "\r" in text else [text]
        return "\n".join(["\t".join(line.split()) for line in "\n".join(lines).split("\n")])
    text = re.sub(r"(?<![^\r\n])[ \t]+|(?<![ \t])[ \t]+(?![^\r\n])", "", text)
    gap = r"[ \t]+" if separator == SPACES else r"[ \t]{2,}|\t"
    return re.sub(
        rf'("(?:[^"\\\r\n]|\\.)*")|{gap}',
        lambda found: found[1].replace('\\"', '""') if found[1] else "\t",
        text,
    )


def find_separator(head: str) -> str:
    """The one that gives rows of equal length with the most text in numbers and dates."""
    lines = [line for line in re.split(r"[\r\n]+", head) if line.strip()]
    lines = lines[:: max(len(lines) // _LINES_JUDGED, 1)]
    present = [mark for mark in _CANDIDATES if any(mark in line.strip(" ") for line in lines)]
    if len(present) < 2:
        return present[0] if present else ","
    merits = {mark: _merit(lines, mark) for mark in present}
    marked = [mark for mark in present if mark[0] != " " and 2 * merits[mark][1] > len(lines)]
    # Spaces also part the words of a label, so they count only if most cells become values.
    rivals = [mark for mark in present if mark[0] != " " or not marked or merits[mark][2] > 0.6]
    return max(rivals, key=lambda mark: merits[mark][:2])


def _merit(lines: list[str], separator: str) -> tuple[int, int, float]:
    if separator[0] == " ":
        lines, separator = [spaces_to_tabs(line, separator) for line in lines], "\t"
    rows = [row for line in lines if len(row := split(line, separator)) > 1]
    if not rows:
        return 0, 0, 0.0
    width = Counter(map(len, rows)).most_common(1)[0][0]
    usual = [row[:_CELLS_JUDGED] for row in rows if len(row) == width]
    values = [
        len("".join(cell.split()))
        for row in usual
        for cell, kind in zip(row, kinds_of(row), strict=False)
        if kind in (NUMBER, DATE)
    ]
    return sum(values), len(usual), len(values) / sum(map(len, usual))
