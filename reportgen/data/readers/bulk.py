"""The rows of a text file through Arrow, a block at a time, into one matrix."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from reportgen.data.parsing.columns import EXACT_INTEGERS
from reportgen.data.readers.contents import BLOCK_BYTES, in_parallel
from reportgen.data.readers.encoding import wrong_encoding
from reportgen.data.readers.records import Records
from reportgen.errors import InputError, private

_FEWEST_BLOCK_ROWS = 500
"""Arrow's work for each column of a block would otherwise outweigh a wide file's cells."""
_NUMERIC = (pa.float64(), pa.int64())


@dataclass(frozen=True)
class Bulk:
    records: Records
    rows: np.ndarray
    width: int
    decimal: str | None
    """None leaves all but whole numbers as text."""
    missing: list[str]
    quotes_text: bool
    """Text is quoted, so that a bare NA is missing and "NA" is Namibia."""

    def read(
        self, positions: list[int], texts: Collection[int]
    ) -> dict[int, np.ndarray | pa.ChunkedArray]:
        """Floats for columns of plain numbers; text for `texts` and for all other columns."""
        numeric = [position for position in positions if position not in texts]
        known = [position for position in positions if position in texts]
        matrix = np.empty((len(numeric), len(self.rows)))

        def convert(block: slice) -> tuple[list[int], pa.Table]:
            data = self._bytes(block)
            table = self._parse(data, numeric, known)
            if table.num_rows != len(self.rows[block]):
                raise self._unreadable(f"rows are lost after line {self._line(block.start)}")
            failed = self._fill(matrix[:, block], table, data, numeric)
            return failed, table.select(range(len(numeric), len(positions)))

        blocks = self._blocks()
        failures, tables = zip(*in_parallel(convert, blocks), strict=True)
        columns = dict(zip(numeric, matrix, strict=True))
        columns.update(zip(known, pa.concat_tables(tables).columns, strict=True))
        if late := sorted({position for failed in failures for position in failed}):
            columns.update(self.read(late, set(late)))
        return columns

    def _blocks(self) -> list[slice]:
        size = self.records.bounds[self.rows[-1] + 1] - self.records.bounds[self.rows[0]]
        step = max(int(len(self.rows) * BLOCK_BYTES / size), _FEWEST_BLOCK_ROWS)
        return [slice(start, start + step) for start in range(0, len(self.rows), step)]

    def _bytes(self, block: slice) -> bytes:
        """The block's rows, each with exactly `width` cells."""
        records, rows = self.records, self.rows[block]
        first, last = records.bounds[[rows[0], rows[-1] + 1]].tolist()
        data = records.contents.read(first, last)
        lacking = self.width - records.widths[rows]
        rewritten = records.irregular[rows] | (lacking < 0)
        if rows[-1] - rows[0] < len(rows) and not (lacking.any() or rewritten.any()):
            return data
        separator = records.separator.encode()
        starts, stops = (records.bounds[rows + step] - first for step in (0, 1))
        lines = [
            data[start:stop].rstrip(b"\r\n") + separator * count
            for start, stop, count in np.stack([starts, stops, lacking], 1).tolist()
        ]
        for at in np.flatnonzero(rewritten).tolist():
            cells = (records.cells(rows[at]) + [""] * self.width)[: self.width]
            lines[at] = separator.join(_quoted(cell) for cell in cells)
        return b"\n".join([*lines, b""])

    def _parse(self, data: bytes, numeric: list[int], texts: list[int]) -> pa.Table:
        as_text = {str(position): pa.large_string() for position in texts}
        try:
            return arrow_csv.read_csv(
                pa.BufferReader(data),
                arrow_csv.ReadOptions(
                    use_threads=False,
                    block_size=len(data) + 1,
                    column_names=list(map(str, range(self.width))),
                ),
                arrow_csv.ParseOptions(delimiter=self.records.separator),
                arrow_csv.ConvertOptions(
                    include_columns=[*map(str, numeric), *as_text],
                    column_types=as_text,
                    null_values=["", "NA"] if self.quotes_text else self.missing,
                    true_values=[],
                    false_values=[],
                    strings_can_be_null=self.quotes_text,
                    quoted_strings_can_be_null=not self.quotes_text,
                    decimal_point=self.decimal or "\x7f",
                ),
            )
        except pa.ArrowInvalid as error:
            if "UTF8" in str(error):
                raise wrong_encoding(self.records.contents.name, "UTF-8") from None
            raise self._unreadable(
                f"its rows cannot be parsed ({private(str(error)[:300])})"
            ) from None

    def _line(self, row: int) -> int:
        return int(self.records.numbers[self.rows[row]])

    def _unreadable(self, cause: str) -> InputError:
        contents = self.records.contents
        contents.refuse_if_changed()
        return InputError(f"{contents.name}: {cause}. Check the quotation marks there.")

    def _fill(self, out: np.ndarray, table: pa.Table, data: bytes, numeric: list[int]) -> list[int]:
        """Copy the plain numbers into `out`, and return the positions of the other columns."""
        types = table.schema.types[: len(numeric)]
        numbers = [index for index, kind in enumerate(types) if kind in _NUMERIC]
        failed = set(range(len(numeric))).difference(numbers)
        empty = [index for index in failed if types[index] == pa.null()]
        out[empty] = np.nan
        failed.difference_update(empty)
        if numbers:
            batch = table.select(numbers).combine_chunks().to_batches()[0]
            values = batch.to_tensor(null_to_nan=True, row_major=False).to_numpy().T
            out[numbers] = values
            too_long = np.fmax.reduce(values, axis=1) >= EXACT_INTEGERS
            failed.update(np.array(numbers)[too_long].tolist())
        whole = [numeric[index] for index in numbers if types[index] != _NUMERIC[0]]
        return [numeric[index] for index in failed] + self._zero_padded(data, whole)

    def _zero_padded(self, data: bytes, positions: list[int]) -> list[int]:
        """Arrow reads the code 01 as 1, and 0x1F as 31."""
        if not positions:
            return []
        padded = np.frombuffer(b"\n" + data, np.uint8)
        before, zero, after = padded[:-2], padded[1:-1] == ord("0"), padded[2:]
        opens = (before <= ord('"')) | (before == ord(self.records.separator))
        if not (zero & opens & ((after - np.uint8(48) < 10) | (after | 32 == ord("x")))).any():
            return []
        texts = self._parse(data, [], positions).columns
        return [
            position
            for position, cells in zip(positions, texts, strict=True)
            if pc.any(pc.match_substring_regex(cells, r"^\s*0[0-9xX]")).as_py()
        ]


def _quoted(cell: str) -> bytes:
    return b'"%s"' % cell.replace('"', '""').encode() if cell else b""
