"""A file's bytes: opened once, read in blocks on every core, and fingerprinted."""

import gzip
import hashlib
import os
import weakref
import zlib
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import numpy as np
import pyarrow as pa

from reportgen.errors import InputError, private

BLOCK_BYTES = 2**21
MAX_DECOMPRESSED_BYTES = 4 * 2**30
_GZIP = b"\x1f\x8b"

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    listed = list(items)
    if len(listed) < 2:
        return [work(item) for item in listed]
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return list(pool.map(work, listed))


def digest(parts: Iterable[bytes | memoryview]) -> str:
    total = hashlib.sha256()
    for part in parts:
        total.update(part)
    return total.hexdigest()[:16]


def refuse_if_too_large(name: str, unpacked_bytes: int) -> None:
    if unpacked_bytes > MAX_DECOMPRESSED_BYTES:
        raise InputError(
            f"{name}: it unpacks to more than {MAX_DECOMPRESSED_BYTES / 2**30:g} GiB, which is the "
            "limit. Use a part of the data, or save it as plain CSV."
        )


class Contents:
    """Stays on disk until it has to be unpacked or recoded."""

    def __init__(self, path: Path) -> None:
        self.path, self.name = path, path.name
        try:
            if not path.is_file():
                cause = "not a file" if path.exists() else "no such file"
                raise InputError(f"{path}: {cause}. Give the path of the data file.")
            self.file = pa.OSFile(os.fspath(path))
            # Watched by descriptor, so that replacing the file by a rename does no harm.
            self._descriptor = os.open(path, os.O_RDONLY)
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno else str(error)
            raise InputError(f"{path}: {cause}. Check that you can read the file.") from None
        weakref.finalize(self, os.close, self._descriptor)
        self._opened, self.size = self._state(), self.file.size()
        if not self.size:
            raise InputError(f"{self.name}: the file is empty. Export or download it again.")
        if self.read(0, 2) == _GZIP:
            self.replace(self._unpacked())
        self.fingerprint, self.first_accent = self._survey()

    def read(self, start: int, stop: int) -> bytes:
        return self.file.read_at(max(min(stop, self.size) - start, 0), start)

    def replace(self, data: bytes | bytearray) -> None:
        self.file, self.size = pa.BufferReader(data), len(data)

    def _survey(self) -> tuple[str, int | None]:
        """The fingerprint and the position of the first byte outside ASCII, in one pass."""

        def survey(start: int) -> tuple[bytes, int | None]:
            block = self.read(start, start + BLOCK_BYTES)
            accent = None if block.isascii() else int((np.frombuffer(block, np.int8) < 0).argmax())
            return hashlib.sha256(block).digest(), None if accent is None else start + accent

        parts = in_parallel(survey, range(0, self.size, BLOCK_BYTES))
        accents = (accent for _, accent in parts if accent is not None)
        return digest(part for part, _ in parts), next(accents, None)

    def refuse_if_changed(self) -> None:
        if self._state() != self._opened:
            raise InputError(
                f"{self.name}: the file changed while it was being read. "
                "Run again once it is completely written."
            )

    def _state(self) -> tuple[int, int]:
        status = os.fstat(self._descriptor)
        return status.st_size, status.st_mtime_ns

    def _unpacked(self) -> bytearray:
        data = bytearray()
        self.file.seek(0)
        try:
            with gzip.GzipFile(fileobj=self.file, mode="rb") as stream:
                while block := stream.read(BLOCK_BYTES):
                    data += block
                    refuse_if_too_large(self.name, len(data))
        except (OSError, EOFError, zlib.error) as error:
            raise self.damaged("gzip", error) from None
        return data

    def damaged(self, format: str, error: Exception | str) -> InputError:
        cause = str(error).strip().rstrip(".")[:200]
        # A library's words may quote the cell at which it stopped.
        cause = cause if isinstance(error, str) else private(cause)
        return InputError(
            f"{self.name}: not a complete {format} file ({cause}). "
            "It may be half written; export or download it again."
        )
