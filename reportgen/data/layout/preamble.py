"""Telling the first table's rows of numbers from those in the preamble above it."""

from collections import Counter
from collections.abc import Sequence

from reportgen.data.layout.kinds import DATE, NUMBER, TEXT, Profile, Row, extent, kinds_of

HEAD_ROWS = 1000
ENOUGH_ROWS = 60
"""A run of this many rows of numbers is the table, so nothing below it need be looked at."""


def first_table(rows: Sequence[Row], top: int) -> list[int]:
    """The rows with numbers of the first table that is more than a few lines of preamble."""
    runs = _runs_of_values(rows, top)
    if not runs:
        filled = [i for i in range(top, min(len(rows), top + ENOUGH_ROWS)) if extent(rows[i])]
        widest = max((extent(rows[index]) for index in filled), default=0)
        return [index for index in filled if extent(rows[index]) == widest]
    largest = max(reversed(runs), key=lambda run: sum(extent(rows[index]) for index in run))
    for run in runs[: runs.index(largest)]:
        alike, count = Counter(kinds_of(rows[index]) for index in run).most_common(1)[0]
        is_list_of_facts = alike.strip() in (TEXT + NUMBER, TEXT + DATE) and count < 5
        is_even = count >= 3 or (len(run) >= 3 and len({len(rows[index]) for index in run}) == 1)
        if is_even and not is_list_of_facts and not _is_metadata(rows, run, largest):
            return run
    return largest


def _runs_of_values(rows: Sequence[Row], top: int) -> list[list[int]]:
    """Rows with numbers or dates, parted wherever words stand under them."""
    runs: list[list[int]] = [[]]
    last = ""
    for index in range(top, min(len(rows), top + HEAD_ROWS)):
        kinds = kinds_of(rows[index])
        if NUMBER in kinds or DATE in kinds:
            if last and runs[-1][-1] < index - 1 and _is_numbered_note(kinds, last):
                runs.append([])
            runs[-1].append(index)
            last = kinds
            if len(runs[-1]) >= ENOUGH_ROWS:
                break
        elif _has_words_under(last, kinds) and not _is_stray(rows, runs[-1][-1], index):
            runs.append([])
            last = ""
    return [run for run in runs if run]


def _has_words_under(upper: str, lower: str) -> bool:
    return any(a in (NUMBER, DATE) and b == TEXT for a, b in zip(upper, lower, strict=False))


def _is_numbered_note(kinds: str, above: str) -> bool:
    """A number and then words, in a row of another length than the numbers above it."""
    opens = kinds.startswith(NUMBER + TEXT) and len(kinds) != len(above)
    return opens and _has_words_under(above, kinds)


def _is_stray(rows: Sequence[Row], above: int, index: int) -> bool:
    """A row of words between two like rows, spaced as they are, is a row of the same table."""
    step = index - above
    below = [kinds_of(row) for row in rows[index + 1 : index + 2 * step]]
    like = kinds_of(rows[above])
    return below in ([like], ["", like, ""], ["", like]) and len(kinds_of(rows[index])) == len(like)


def _is_metadata(rows: Sequence[Row], run: list[int], table: list[int]) -> bool:
    """Named rows such as 'Decimals' or 'First period', directly over a table of dates."""
    named = all(kinds_of(rows[index]).lstrip().startswith(TEXT) for index in run)
    dated = Profile.of([rows[index] for index in table], frozenset()).key is not None
    return named and dated and all(map(extent, rows[run[-1] : table[0]]))
