"""Small data files for the readers' tests."""

import numpy as np

from reportgen.data.sources import open_dataset
from reportgen.spec.source import DataSpec


def opened(folder, content, name="data.csv", **keys):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return open_dataset(DataSpec(path=path, **keys))


def cells(dataset, name):
    """A column as plain values: floats, level names or ISO days, with None for missing."""
    column = dataset.column(name)
    if column.kind == "category":
        values = [column.levels[code] if code >= 0 else None for code in column.values]
    elif column.kind == "date":
        values = [str(at).removesuffix("T00:00:00") for at in column.values]
    else:
        values = column.values.tolist()
    return np.where(column.missing, None, np.array(values, object)).tolist()


def table(dataset):
    dataset.load(dataset.names)
    return {name: cells(dataset, name) for name in dataset.names}


def column_file(values, separator=";"):
    """The values as column x, beside a row number."""
    rows = [f'{row}{separator}"{value}"' for row, value in enumerate(values, 1)]
    return "\n".join([f"id{separator}x", *rows, ""])
