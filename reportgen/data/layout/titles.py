"""One title for each column, from however many header rows there are."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from reportgen.data.layout.header import TableStart
from reportgen.data.layout.kinds import Row, extent, reads_as_note
from reportgen.errors import InputError

_LEAD_IN = re.compile(r"[#%]+|\w+:")
"""What may stand before the first name without being a column."""
TIME_WORD = re.compile(
    r"(observation.?)?date|datetime|datum|time(.?period|stamp)?|period|year|jahr|quarter|month"
    r"|日付|年月日?|年度?|時点",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Titles:
    texts: tuple[str, ...]
    first: int
    """The position of the table's first column; those to its left are empty."""
    headings: tuple[str, ...] = ()
    """Each column's whole heading, where headings are wrapped over several rows."""

    @property
    def stop(self) -> int:
        return self.first + len(self.texts)


def find_titles(
    header: Sequence[Row], body: Sequence[Row], layout: TableStart, place: str, renamed: bool
) -> Titles:
    """`body` is a sample of the rows of data, `place` is where the header is, and `renamed`
    says that the spec gives the names."""
    rows = [[cell.strip() for cell in row] for row in header]
    usual = [row for row in body if len(row) == layout.width]
    reach = max(map(extent, usual), default=0)
    main = _row_of_names(rows, layout)
    if rows and extent(rows[main]) == layout.width + 1 and _LEAD_IN.fullmatch(rows[main][0]):
        del rows[main][0]
    elif rows and len(rows[main]) == layout.width - 1 and _always_filled(usual, layout.width - 1):
        if not renamed:
            _refuse_unless_row_names(rows[main], usual, layout, place)
        rows[main].insert(0, "")
    elif rows and not renamed and _always_filled(usual, len(rows[main]) + 1):
        raise _too_few_names(rows[main], layout, place)
    stop = max(reach, extent(rows[main]) if rows else 0)
    rows = [(row + [""] * stop)[:stop] for row in rows]
    headings: list[str] = []
    if rows and _are_wrapped(lines := _without_title(rows)):
        texts = _last_lines(lines)
        headings = [" ".join(filter(None, column)) for column in zip(*lines, strict=True)]
    else:
        texts = _combined(rows, main) if rows else [""] * stop
    if len(rows) > 1 and extent(rows[-1]) == 1 and TIME_WORD.fullmatch(rows[-1][0]):
        # Under several rows of names, pandas gives the name of the dates a row of its own.
        texts[0] = rows[-1][0]
    first = next(
        (
            at
            for at in range(stop)
            if texts[at] or any("".join(row[at : at + 1]).strip() for row in body)
        ),
        0,
    )
    if texts[first:]:
        texts[first] = re.sub(r"^#+ +(?=.)", "", texts[first])
    return Titles(tuple(texts[first:]), first, tuple(headings[first:]))


def _always_filled(rows: Sequence[Row], position: int) -> bool:
    return 2 * sum(bool("".join(row[position : position + 1]).strip()) for row in rows) > len(rows)


def _row_of_names(rows: list[list[str]], layout: TableStart) -> int:
    """The first row with the most different names, unless one calls the dates a date."""
    key = layout.profile.key

    def merit(index: int) -> tuple[int, bool, bool]:
        row = rows[index][: max(layout.width, 1)]
        names_key = key is not None and TIME_WORD.fullmatch("".join(row[key : key + 1]))
        is_fact = reads_as_note(row) or extent(rows[index]) > len(row)
        names = [name for name in row[len(row) != layout.width - 1 :] if name]
        return len(names) + len(set(names)), not is_fact, bool(names_key)

    return max(range(len(rows)), key=merit, default=0)


def _refuse_unless_row_names(
    names: Row, body: Sequence[Row], layout: TableStart, place: str
) -> None:
    """R writes no title over its row names. Anything else would shift every column."""
    keys = [row[0] for row in body]
    dated = layout.profile.key == 0 and TIME_WORD.fullmatch(names[0])
    if dated or len(set(keys)) < len(keys):
        raise _too_few_names(names, layout, place)


def _too_few_names(names: Row, layout: TableStart, place: str) -> InputError:
    return InputError(
        f"{place}: the header has {len(names)} names, but the rows below have {layout.width} "
        "cells. Give every name under 'columns' in [data], or quote the values that hold the "
        "separator."
    )


def _without_title(rows: list[list[str]]) -> list[list[str]]:
    """Beside tall headings, the table's title stands in the first column, above a gap."""
    gap = max((at for at, row in enumerate(rows) if row[:1] == [""]), default=0)
    return [["", *row[1:]] for row in rows[:gap]] + rows[gap:]


def _are_wrapped(rows: list[list[str]]) -> bool:
    """Whether the headings end on one row, and one's last word stands higher up in another.

    Naming the columns by any higher row could then give that word to the wrong column.
    """
    columns = [lines for lines in zip(*rows, strict=True) if any(lines)]
    if not columns or columns[0][0] or not all(lines[-1] for lines in columns):
        return False
    words = {text for text in rows[-1] if any(map(str.isalpha, text))}
    return any(words.intersection(lines[:-1]) - {lines[-1]} for lines in columns)


def _last_lines(rows: list[list[str]]) -> list[str]:
    """The last line of each heading, and as many lines above it as tell repeated ones apart."""
    texts = rows[-1]
    for row in reversed(rows[:-1]):
        repeats = Counter(texts)
        texts = [
            f"{above} {text}".strip() if repeats[text] > 1 else text
            for above, text in zip(row, texts, strict=True)
        ]
    return texts


def _combined(rows: list[list[str]], main: int) -> list[str]:
    """Other header rows fill the gaps in the names and tell repeated ones apart."""
    nearest = sorted(range(len(rows)), key=lambda index: (abs(index - main), -index))
    texts = [
        next(filter(None, column), "") for column in zip(*(rows[i] for i in nearest), strict=True)
    ]
    if not rows[main][0] and main < len(rows) - 2:
        texts[0] = ""  # The cells under an empty corner name the metadata rows, not the column.
    for index in nearest[1:]:
        repeats = Counter(texts)
        groups, names = _spread(rows[index]), _spread(rows[main])
        for at, text in enumerate(texts):
            if text and repeats[text] > 1 and groups[at]:
                parts = (groups[at], text if rows[main][at] else names[at])
                parts = parts if index < main else parts[::-1]
                texts[at] = " ".join(dict.fromkeys(parts))
    return texts


def _spread(row: list[str]) -> list[str]:
    """A merged cell's text stands in its first column only."""
    spread = row[:1]
    for cell in row[1:]:
        spread.append(cell or spread[-1])
    return spread
