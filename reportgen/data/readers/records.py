"""An index of a text file's rows: where each starts and how many cells it has.

It is made from the bytes alone, so that only the few rows that differ need a closer look.
"""

import codecs
import csv
from collections.abc import Callable, Iterator

import numpy as np

from reportgen.data.layout.grid import LazyRows
from reportgen.data.readers.contents import BLOCK_BYTES, Contents, in_parallel
from reportgen.data.readers.encoding import wrong_encoding
from reportgen.data.readers.separator import split
from reportgen.errors import InputError

MAX_LINE_BYTES = 2**26
_NEWLINE, _RETURN, _QUOTE, _SPACE = b'\n\r" '


class Records(LazyRows):
    def __init__(self, contents: Contents, separator: str) -> None:
        self.contents, self.separator = contents, separator
        first = len(codecs.BOM_UTF8) if contents.read(0, 3) == codecs.BOM_UTF8 else 0
        parts = in_parallel(self._index, self._blocks(first))
        ends, widths, unbalanced, padded = (np.concatenate(p) for p in zip(*parts, strict=True))
        self.bounds: np.ndarray = np.concatenate([[first], ends])
        self.widths: np.ndarray = widths
        self.numbers: np.ndarray = np.arange(1, len(ends) + 1)
        self.irregular: np.ndarray = padded | unbalanced
        """Rows whose quotes Arrow might read in another way than this index did."""
        if unbalanced.any():
            self._join_quoted_lines(np.flatnonzero(unbalanced).tolist())

    def __len__(self) -> int:
        return len(self.widths)

    def cells(self, index: int) -> list[str]:
        return split(self._text(index).rstrip("\r\n"), self.separator)

    def _text(self, index: int) -> str:
        try:
            return self.contents.read(*self.bounds[index : index + 2].tolist()).decode()
        except UnicodeDecodeError:
            raise wrong_encoding(self._place(index), "UTF-8") from None

    def _place(self, index: int) -> str:
        return f"{self.contents.name}, line {self.numbers[index]}"

    def _blocks(self, start: int) -> Iterator[tuple[int, int]]:
        """Blocks of whole lines."""
        size = self.contents.size
        while True:
            stop = start + BLOCK_BYTES
            while stop < size:
                window = self.contents.read(stop, stop + 2**14 + 1)
                end = window.find(b"\n") + 1 or window.find(b"\r", 0, 2**14) + 1
                stop += end or 2**14
                if end:
                    break
                if stop - start > MAX_LINE_BYTES:
                    raise InputError(
                        f"{self.contents.name}: a line is longer than {MAX_LINE_BYTES >> 20} MiB, "
                        "which is the limit. Is this a table?"
                    )
            yield start, min(stop, size)
            if stop >= size:
                return
            start = stop

    def _index(self, block: tuple[int, int]) -> tuple[np.ndarray, ...]:
        raw = self.contents.read(*block) or b"\n"
        data = np.frombuffer(raw, np.uint8)
        is_end = data == _NEWLINE
        if b"\r" in raw:
            is_end[:-1] |= (data[:-1] == _RETURN) & ~is_end[1:]
        is_end[-1] = True
        bounds = np.concatenate([[0], np.flatnonzero(is_end) + 1])
        mark = ord(self.separator)
        separators_before = _counter(data == mark)
        separators = np.diff(separators_before(bounds))
        # Only a line that starts with a space, a quote or a separator can be blank.
        openers = data[bounds[:-1]]
        filled = np.diff(bounds)
        if ((openers <= _QUOTE) | (openers == mark)).any():
            filled = np.diff(_counter((data > _SPACE) & (data != mark))(bounds))
        unbalanced = padded = np.zeros(len(filled), bool)
        if b'"' in raw:
            quotes = np.flatnonzero(data == _QUOTE)
            firsts = np.searchsorted(quotes, bounds)
            counts = np.diff(firsts)
            lines = np.repeat(np.arange(len(counts)), counts)
            closes = (np.arange(len(quotes)) - firsts[lines]) & 1
            inside = np.bincount(lines, separators_before(quotes) * (2 * closes - 1), len(counts))
            before = np.where(quotes > bounds[lines], data[quotes - 1], mark)
            odd_opening = (closes == 0) & (before != mark) & (before != _QUOTE)
            padded = np.bincount(lines[odd_opening], minlength=len(counts)) > 0
            unbalanced = counts % 2 == 1
            separators = separators - inside.astype(int)
            filled = filled - counts
            for line in np.flatnonzero(padded).tolist():
                text = raw[bounds[line] : bounds[line + 1]].decode(errors="replace")
                separators[line] = len(split(text.rstrip("\r\n"), self.separator)) - 1
        widths = np.where(filled > 0, separators + 1, 0)
        return bounds[1:] + block[0], widths, unbalanced, padded

    def _join_quoted_lines(self, unbalanced: list[int]) -> None:
        """A quoted cell may run over several lines, which then make one row."""
        starts = np.ones(len(self), bool)
        for index in unbalanced:
            if not starts[index]:
                continue
            lines = map(self._text, range(index, len(self)))
            reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=True)
            try:
                cells = next(reader)
            except csv.Error:
                raise InputError(
                    f"{self._place(index)}: a quotation mark opens a cell and is not properly "
                    "closed. Correct it; if it is at the end, the file may be half written."
                ) from None
            self.widths[index] = len(cells) if "".join(cells).strip() else 0
            starts[index + 1 : index + reader.line_num] = False
        self.bounds = self.bounds[np.append(starts, True)]
        self.widths, self.numbers = self.widths[starts], self.numbers[starts]
        self.irregular = self.irregular[starts]


def _counter(mask: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """How many of `mask` are set before each position, counted 64 at a time."""
    packed = np.packbits(mask, bitorder="little")
    words = np.concatenate([packed, np.zeros(16 - len(packed) % 8, np.uint8)]).view("<u8")
    totals = np.cumsum(np.bitwise_count(words), dtype=np.int64)

    def before(positions: np.ndarray) -> np.ndarray:
        word = positions >> 6
        return totals[word] - np.bitwise_count(words[word] >> (positions & 63).astype(np.uint64))

    return before
