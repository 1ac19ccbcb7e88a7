"""Long columns go to a temporary file, so that memory does not grow with rows × columns."""

import os
import tempfile
import threading
import weakref
from dataclasses import dataclass
from functools import cached_property
from typing import IO

import numpy as np

from reportgen.data.dataset import LONGEST_IN_MEMORY


class Storage:
    def __init__(self) -> None:
        self._lock = threading.Lock()

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    def keep(self, values: np.ndarray) -> "Stored":
        if len(values) <= LONGEST_IN_MEMORY or not hasattr(os, "pread"):
            return values
        with self._lock:
            offset = self._file.seek(0, 2)
            self._file.write(np.ascontiguousarray(values).data)
            self._file.flush()
        return _OnDisk(self, offset, len(values), values.dtype)

    def read(self, offset: int, count: int, dtype: np.dtype) -> np.ndarray:
        data = os.pread(self._file.fileno(), count * dtype.itemsize, offset)
        return np.frombuffer(data, dtype, count)

    def mapped(self, offset: int, count: int, dtype: np.dtype) -> np.ndarray:
        """For scattered rows. The system may drop these pages whenever memory is short."""
        with self._lock:
            return np.memmap(self._file, dtype, "r", offset, (count,))


@dataclass(frozen=True)
class _OnDisk:
    storage: Storage
    offset: int
    length: int
    dtype: np.dtype

    @cached_property
    def _mapped(self) -> np.ndarray:
        return self.storage.mapped(self.offset, self.length, self.dtype)

    def __getitem__(self, rows: slice | np.ndarray) -> np.ndarray:
        if not isinstance(rows, slice):
            return self._mapped[rows]
        start, stop, _ = rows.indices(self.length)
        offset = self.offset + start * self.dtype.itemsize
        return self.storage.read(offset, stop - start, self.dtype)


Stored = np.ndarray | _OnDisk
