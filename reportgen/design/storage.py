"""Long columns go to a temporary file, so that memory does not grow with rows × columns."""

import tempfile
import threading
import weakref
from dataclasses import dataclass
from functools import cached_property
from typing import IO

import numpy as np

LONGEST_IN_MEMORY = 3_000_000


class Storage:
    def __init__(self) -> None:
        self._lock = threading.Lock()

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    def keep(self, values: np.ndarray) -> "Stored":
        if len(values) <= LONGEST_IN_MEMORY:
            return values
        with self._lock:
            offset = self._file.seek(0, 2)
            self._file.write(np.ascontiguousarray(values).data)
        return _OnDisk(self, offset, len(values), values.dtype)

    def read(self, offset: int, count: int, dtype: np.dtype) -> np.ndarray:
        with self._lock:
            self._file.seek(offset)
            return np.frombuffer(self._file.read(count * dtype.itemsize), dtype)


@dataclass(frozen=True)
class _OnDisk:
    storage: Storage
    offset: int
    length: int
    dtype: np.dtype

    def __getitem__(self, rows: slice) -> np.ndarray:
        start, stop, _ = rows.indices(self.length)
        offset = self.offset + start * self.dtype.itemsize
        return self.storage.read(offset, stop - start, self.dtype)


Stored = np.ndarray | _OnDisk
