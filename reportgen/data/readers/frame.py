"""A pandas DataFrame. It is never changed."""

import numpy as np
import pandas as pd
import pyarrow as pa

from reportgen.data.parsing.columns import type_numbers
from reportgen.data.parsing.rules import ColumnRules, Typed
from reportgen.data.parsing.stored import cell_text, type_array, type_values
from reportgen.data.readers.base import Reader
from reportgen.data.readers.contents import digest
from reportgen.errors import InputError
from reportgen.schema.reading import Reading
from reportgen.spec.source import DataSpec


class FrameReader(Reader):
    def __init__(self, spec: DataSpec, frame: pd.DataFrame) -> None:
        if not isinstance(frame, pd.DataFrame):
            raise InputError(f"The data is a {type(frame).__name__}. Pass a pandas DataFrame.")
        titles = [_title(label) for label in frame.columns]
        self._series = [_native(series) for _, series in frame.items()]
        index_titles = []
        for level, label in enumerate(frame.index.names):
            values = frame.index.get_level_values(level)
            dated = isinstance(values, pd.DatetimeIndex | pd.PeriodIndex)
            title = _title(label) if label is not None else "date" if dated else None
            if title and title not in titles:
                index_titles.append(title)
                self._series.append(_native(pd.Series(values)))
        titles += index_titles
        fingerprint = digest([repr(titles).encode(), *map(_hashable, self._series)])
        super().__init__(
            spec, titles, Reading("DataFrame", "frame", fingerprint, len(frame), len(titles))
        )
        if index_titles and not self.row_names:
            self.row_names = self.names[-len(index_titles)]

    def _type(self, position: int, rules: ColumnRules) -> Typed:
        series = self._series[position]
        if series.dtype == np.float64:
            return type_numbers(series.to_numpy(), rules)
        if isinstance(series.dtype, pd.PeriodDtype):
            series = series.dt.start_time
        elif isinstance(series.dtype, pd.SparseDtype):
            series = series.sparse.to_dense()
        elif (
            isinstance(series.dtype, pd.CategoricalDtype)
            and series.cat.categories.dtype.kind == "O"
        ):
            series = series.cat.rename_categories(cell_text)
        if series.dtype == object or series.dtype.kind == "c":
            return type_values(series.astype(object).where(series.notna(), None).tolist(), rules)
        return type_array(pa.array(series, from_pandas=True), rules)


def _native(series: pd.Series) -> pd.Series:
    """Arrow knows neither the other byte order nor floats longer than 64 bits."""
    dtype = series.dtype
    if not isinstance(dtype, np.dtype):
        return series
    if dtype.kind == "f" and dtype.itemsize > 8:
        return series.astype(np.float64)
    return series if dtype.isnative else series.astype(dtype.newbyteorder("="))


def _title(label: object) -> str:
    parts = label if isinstance(label, tuple) else (label,)
    return " ".join(map(cell_text, parts)).strip()


def _hashable(series: pd.Series) -> memoryview:
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "biufmM":
        values = series.to_numpy()
    else:
        comparable = series.map(repr) if series.dtype == object else series
        values = pd.util.hash_pandas_object(comparable, index=False).to_numpy()
    return np.ascontiguousarray(values).view(np.uint8).data
