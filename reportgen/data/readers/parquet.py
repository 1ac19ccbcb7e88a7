"""Parquet, read one column at a time so that a large file is never held whole."""

import base64
import json
from dataclasses import replace
from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq

from reportgen.data.dataset import LONGEST_IN_MEMORY
from reportgen.data.parsing.rules import ColumnRules, Typed
from reportgen.data.parsing.stored import type_array
from reportgen.data.readers.base import Reader
from reportgen.data.readers.contents import Contents, in_parallel, refuse_if_too_large
from reportgen.schema.reading import Reading
from reportgen.spec.source import DataSpec


class ParquetReader(Reader):
    def __init__(self, spec: DataSpec, contents: Contents) -> None:
        self._contents = contents
        try:
            self._file = pq.ParquetFile(
                contents.file, pre_buffer=False, page_checksum_verification=True
            )
            self._schema = self._file.schema_arrow
            self._categorical = _written_as_categories(self._file.metadata.metadata or {})
        except (pa.ArrowException, OSError, ValueError) as error:
            raise contents.damaged("Parquet", error) from None
        titles, rows = self._schema.names, self._file.metadata.num_rows
        refuse_if_too_large(f"{contents.name}, each column", 8 * rows)
        reading = Reading(contents.name, "parquet", contents.fingerprint, rows, len(titles))
        super().__init__(spec, titles, reading)
        self.keeps_columns = rows <= LONGEST_IN_MEMORY
        for name, field in zip(self.names, self._schema, strict=True):
            if field.name == "__index_level_0__":
                self.row_names = name

    def _type(self, position: int, rules: ColumnRules) -> Typed:
        field = self._schema.field(position)
        try:
            read = partial(self._file.read_row_group, columns=[field.name], use_threads=False)
            table = pa.concat_tables(in_parallel(read, range(self._file.num_row_groups)))
        except (pa.ArrowException, OSError) as error:
            self._contents.refuse_if_changed()
            raise self._contents.damaged("Parquet", error) from None
        self._contents.refuse_if_changed()
        array = table.column(
            self._schema.names[:position].count(field.name) if table.num_columns > 1 else 0
        )
        if field.name in self._categorical and not rules.is_time:
            rules = replace(rules, spec=rules.spec.model_copy(update={"categorical": [rules.name]}))
        return type_array(_period_starts(array, field), rules)


def _written_as_categories(metadata: dict[bytes, bytes]) -> set[str]:
    """Arrow restores categories of text only. For those of numbers, ask what the writer noted."""
    if schema := metadata.get(b"ARROW:schema"):
        fields = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(schema)))
        return {field.name for field in fields if pa.types.is_dictionary(field.type)}
    columns = json.loads(metadata.get(b"pandas", b"{}")).get("columns", [])
    return {column.get("name") for column in columns if column.get("pandas_type") == "categorical"}


def _period_starts(array: pa.ChunkedArray, field: pa.Field) -> pa.Array | pa.ChunkedArray:
    """pandas stores a period as a count, which only pandas can turn into a date."""
    metadata = field.metadata or {}
    if isinstance(field.type, pa.ExtensionType) and field.type.extension_name == "pandas.period":
        frequency, array = field.type.freq, array.combine_chunks().storage
    elif metadata.get(b"ARROW:extension:name") == b"pandas.period":
        frequency = json.loads(metadata[b"ARROW:extension:metadata"])["freq"]
    else:
        return array
    import pandas as pd

    counts = array.fill_null(pd.NaT.value).to_numpy()
    return pa.array(pd.PeriodIndex.from_ordinals(counts, freq=frequency).to_timestamp())
