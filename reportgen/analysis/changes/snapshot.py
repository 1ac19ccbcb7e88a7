"""A dataset reduced to one 32-bit digest a cell: enough to tell later what changed in it."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from pandas.util import hash_array

from reportgen.data.dataset import Column, Dataset

MODULUS = np.uint64(4_000_000_007)
"""A prime, so that round numbers, whose low bits are all zero, still get distinct digests."""
_DROPPED_BITS = np.uint64(13)
"""Leaves 39 bits of mantissa. Spreadsheets and 15-digit text disturb only the bits below."""
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?")


@dataclass(frozen=True)
class Snapshot:
    digests: dict[str, np.ndarray]
    key_names: tuple[str, ...]
    """The time and unit columns, where together they identify every row."""
    keys: np.ndarray
    """A 64-bit hash of those columns for each row; zeros where there are none."""

    @property
    def rows(self) -> int:
        return len(self.keys)

    def to_bytes(self) -> bytes:
        """An Arrow IPC file: the keys, then one column of digests for each column of the data."""
        table = pa.Table.from_arrays(
            [self.keys, *self.digests.values()],
            names=["", *self.digests],
            metadata={"keys": json.dumps(self.key_names)},
        )
        sink = pa.BufferOutputStream()
        options = pa.ipc.IpcWriteOptions(compression="zstd")
        with pa.ipc.new_file(sink, table.schema, options=options) as writer:
            writer.write_table(table)
        return sink.getvalue().to_pybytes()

    @classmethod
    def from_bytes(cls, content: bytes) -> "Snapshot":
        """Raises ValueError for anything but a snapshot."""
        try:
            table = pa.ipc.open_file(pa.py_buffer(content)).read_all()
            table.validate(full=True)
            keys, *digests = (column.to_numpy() for column in table.columns)
            key_names = tuple(json.loads(table.schema.metadata[b"keys"]))
        except (pa.ArrowException, OSError, KeyError, TypeError) as error:
            raise ValueError("not a snapshot") from error
        if keys.dtype != np.uint64 or any(column.dtype != np.uint32 for column in digests):
            raise ValueError("not a snapshot")
        return cls(dict(zip(table.column_names[1:], digests, strict=True)), key_names, keys)


def take_snapshot(dataset: Dataset, names: Sequence[str], key_names: Sequence[str]) -> Snapshot:
    digests = {name: _digests(_bits(dataset.column(name))) for name in names}
    if key_names:
        keys = hash_rows([_bits(dataset.column(name)) for name in key_names])
        if np.diff(np.sort(keys)).all():
            return Snapshot(digests, tuple(key_names), keys)
    return Snapshot(digests, (), np.zeros(dataset.rows, np.uint64))


def differ(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Digests one apart count as equal: rounding can push a number over a digest's edge."""
    gap = np.maximum(old, new) - np.minimum(old, new)
    return (gap > 1) & (gap < MODULUS - 1)


def hash_rows(columns: Sequence[np.ndarray]) -> np.ndarray:
    state = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        state ^= column
        state *= np.uint64(0x9E3779B97F4A7C15)
        state ^= state >> np.uint64(32)
    return state


def _digests(bits: np.ndarray) -> np.ndarray:
    """Not scrambled, so that numbers that are next to each other get digests that are too."""
    coarse = bits >> _DROPPED_BITS
    return (coarse - coarse // MODULUS * MODULUS).astype(np.uint32)


def _bits(column: Column) -> np.ndarray:
    """64 bits a cell, the same whichever format held the value."""
    if column.kind != "category":
        return _number_bits(np.where(column.missing, np.nan, column.values.astype(np.float64)))
    # One file stores the code 7 as a number and another as text. The last entry serves code -1.
    numbers = [float(v) if _PLAIN_NUMBER.fullmatch(v) else np.nan for v in column.levels]
    bits = _number_bits(np.array([*numbers, np.nan]))
    words = np.flatnonzero(np.isnan(numbers))
    bits[words] = hash_array(np.array(column.levels, dtype=object)[words], categorize=False)
    return bits[column.values]


def _number_bits(values: np.ndarray) -> np.ndarray:
    # Adding zero turns -0.0 into 0.0.
    return (values + 0.0).view(np.uint64)


BLANK = _digests(_number_bits(np.array([np.nan])))[0]
"""The digest of a missing value, in a column of any kind."""
