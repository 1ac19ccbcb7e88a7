"""Between Arrow and numpy by way of buffers.

Arrow's own conversions import pandas, which takes longer than reading most files.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def whole(array: pa.Array | pa.ChunkedArray) -> pa.Array:
    if isinstance(array, pa.Array):
        return array
    if array.num_chunks == 0:
        return pa.nulls(0, array.type)
    return array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()


def to_numpy(array: pa.Array | pa.ChunkedArray, dtype: str, null: float) -> np.ndarray:
    """The values of a fixed-width array whose storage is `dtype`."""
    if len(array) == 0:
        return np.empty(0, dtype)
    if isinstance(array, pa.ChunkedArray):
        # numpy joins long columns faster than Arrow does, as it asks for large pages.
        chunks = [to_numpy(chunk, dtype, null) for chunk in array.chunks]
        return chunks[0] if len(chunks) == 1 else np.concatenate(chunks)
    validity, data = array.buffers()[:2]
    rows = slice(array.offset, array.offset + len(array))
    values = np.frombuffer(data, dtype, rows.stop)[rows]
    if not array.null_count:
        return values
    valid = np.unpackbits(np.frombuffer(validity, np.uint8), bitorder="little")[rows]
    return np.where(valid, values, np.array(null, dtype))


def text_array(data: bytes | np.ndarray, offsets: np.ndarray) -> pa.Array:
    buffers = [None, pa.py_buffer(offsets.astype(np.int64)), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_string(), len(offsets) - 1, buffers)


def from_texts(texts: Sequence[str]) -> pa.Array:
    encoded = [text.encode(errors="replace") for text in texts]
    return text_array(b"".join(encoded), np.cumsum([0, *map(len, encoded)]))


def text_bytes(array: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """The bytes of a large_string array and each cell's offset into them."""
    _, offsets, data = array.buffers()
    bounds = np.frombuffer(offsets, np.int64, array.offset + len(array) + 1)[array.offset :]
    return np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]], bounds - bounds[0]


def distinct(array: pa.Array) -> tuple[list[str], np.ndarray]:
    """The different texts in order of appearance, and each cell's index among them.

    A null is the empty text.
    """
    encoded = pc.dictionary_encode(array, null_encoding="encode")
    texts = [text or "" for text in encoded.dictionary.to_pylist()]
    return texts, to_numpy(encoded.indices, "int32", 0)
