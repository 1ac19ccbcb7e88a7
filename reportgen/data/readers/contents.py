"""A file's bytes: opened once, read in blocks on every core, and fingerprinted."""

import gzip
import hashlib
import io
import os
import re
import weakref
import zipfile
import zlib
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePosixPath
from typing import IO, TypeVar

import numpy as np
import pyarrow as pa

from reportgen.errors import InputError, private

BLOCK_BYTES = 2**21
MAX_DECOMPRESSED_BYTES = 4 * 2**30
_GZIP, _ZIP = b"\x1f\x8b", b"PK\x03\x04"
_WORKBOOK_PARTS = {"[Content_Types].xml", "content.xml"}
_NO_TABLE = re.compile(
    r"/$|(^|/)(\.|__MACOSX)|meta.?data|read.?me|licen[cs]e|\.pdf$", re.IGNORECASE
)
"""What else a zip archive of one table may hold."""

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

    def __init__(self, path: Path, name: str | None = None) -> None:
        self.name, self.suffix = name or path.name, path.suffix.lower()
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
        self._close = weakref.finalize(self, os.close, self._descriptor)
        self._opened, self.size = self._state(), self.file.size()
        if not self.size:
            raise InputError(f"{self.name}: the file is empty. Export or download it again.")
        if self.read(0, 2) == _GZIP:
            self._gunzip()
        elif self.read(0, 4) == _ZIP:
            self._unzip()
        self.fingerprint, self.first_accent = self._survey()

    def read(self, start: int, stop: int) -> bytes:
        return self.file.read_at(max(min(stop, self.size) - start, 0), start)

    def replace(self, data: bytes | bytearray) -> None:
        self.file, self.size = pa.BufferReader(data), len(data)

    def release(self) -> None:
        """Hold the bytes in memory and close the file, as only so many can be open at once."""
        self.replace(self.read(0, self.size))
        self.refuse_if_changed()
        self._close()

    def _survey(self) -> tuple[str, int | None]:
        """The fingerprint and the position of the first byte outside ASCII, in one pass."""

        def survey(start: int) -> tuple[bytes, int | None]:
            block = self.read(start, start + BLOCK_BYTES)
            accent = None if block.isascii() else int((np.frombuffer(block, np.int8) < 0).argmax())
            return hashlib.sha256(block).digest(), None if accent is None else start + accent

        parts = in_parallel(survey, range(0, self.size, BLOCK_BYTES))
        accents = (accent for _, accent in parts if accent is not None)
        # UTF-16 writes ASCII with a zero byte beside each character.
        first = 0 if b"\0" in self.read(0, 64) else next(accents, None)
        return digest(part for part, _ in parts), first

    def refuse_if_changed(self) -> None:
        if self._close.alive and self._state() != self._opened:
            raise InputError(
                f"{self.name}: the file changed while it was being read. "
                "Run again once it is completely written."
            )

    def _state(self) -> tuple[int, int]:
        status = os.fstat(self._descriptor)
        return status.st_size, status.st_mtime_ns

    def _gunzip(self) -> None:
        self.file.seek(0)
        try:
            self._unpack(gzip.GzipFile(fileobj=self.file, mode="rb"))
        except (OSError, EOFError, zlib.error) as error:
            raise self.damaged("gzip", error) from None

    def _unzip(self) -> None:
        """A workbook is a zip archive too, and stays as it is."""
        try:
            archive = zipfile.ZipFile(io.BytesIO(self.read(0, self.size)))
            names = archive.namelist()
            if _WORKBOOK_PARTS.intersection(names):
                return
            tables = [name for name in names if not _NO_TABLE.search(name)] or names
            if len(tables) != 1:
                raise InputError(
                    f"{self.name}: this zip archive holds {len(tables)} files, not one table. "
                    "Unpack it, and give the path of one file or a pattern for several."
                )
            self._unpack(archive.open(tables[0]))
        except RuntimeError:
            raise InputError(
                f"{self.name}: it has a password or is packed in an unusual way. Unpack it first."
            ) from None
        except (zipfile.BadZipFile, OSError, EOFError, ValueError, zlib.error) as error:
            raise self.damaged("workbook or zip", error) from None
        self.suffix = PurePosixPath(tables[0]).suffix.lower()

    def _unpack(self, stream: IO[bytes] | gzip.GzipFile) -> None:
        data = bytearray()
        with stream:
            while block := stream.read(BLOCK_BYTES):
                data += block
                refuse_if_too_large(self.name, len(data))
        self.replace(data)

    def damaged(self, format: str, error: Exception | str) -> InputError:
        cause = str(error).strip().rstrip(".")[:200]
        # A library's words may quote the cell at which it stopped.
        cause = cause if isinstance(error, str) else private(cause)
        return InputError(
            f"{self.name}: not a complete {format} file ({cause}). "
            "It may be half written; export or download it again."
        )
