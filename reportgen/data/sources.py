"""A `[data]` table to one dataset: each file is read, made long, stacked, made wide and joined."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from reportgen.data.dataset import Dataset
from reportgen.data.lazy import LazyDataset
from reportgen.data.readers.contents import Contents
from reportgen.data.readers.formats import open_file, open_frame, open_query
from reportgen.errors import InputError, refuse_all
from reportgen.schema.reading import Reading
from reportgen.spec.source import DataSpec, JoinSpec

if TYPE_CHECKING:
    from pandas import DataFrame

MAX_FILES = 10_000
_MOST_OPEN_FILES = 40
_FOR_NEW_ROWS = (
    *("missing", "zero", "brackets", "decimal", "date_format"),
    *("rename", "time", "unit", "join"),
)


def open_dataset(spec: DataSpec, frame: "DataFrame | None" = None) -> Dataset:
    """A `frame` takes the place of the main file or query; joins still apply to it."""
    dataset = _open_table(spec, frame)
    for join in spec.join:
        dataset = _joined(dataset, spec, join)
    return dataset


def open_new_rows(
    spec: DataSpec, new: "Path | DataFrame", fitted: Reading | None, wanted: Iterable[str]
) -> Dataset:
    """Rows to predict, spelled and named as the main table is. Its joins add what they lack."""
    keys = {key: getattr(spec, key) for key in _FOR_NEW_ROWS}
    own = DataSpec(**keys, path=new if isinstance(new, Path) else None)
    table = open_file(own, Contents(new)) if isinstance(new, Path) else open_frame(own, new)
    lacking, needed = set(wanted).difference(table.names), []
    # Last first, as one join may bring the key of a later one.
    for join, read in list(zip(spec.join, fitted.joins if fitted else (), strict=False))[::-1]:
        if lacking:
            other = _open_table(join.as_data(spec))
            if lacking.intersection(other.names).difference(read.on):
                needed.append((join, other, read))
                lacking.update(set(read.on).difference(table.names))
    for join, other, read in needed[::-1]:
        from reportgen.data.combining.join import Joined

        table = Joined(table, other, join.as_data(spec), join, read)
    return table


def _joined(main: LazyDataset, spec: DataSpec, join: JoinSpec) -> LazyDataset:
    from reportgen.data.combining.join import Joined

    own = join.as_data(spec)
    return Joined(main, _open_table(own), own, join)


def _open_table(spec: DataSpec, frame: "DataFrame | None" = None) -> LazyDataset:
    tables = [open_frame(spec, frame)] if frame is not None else _read(spec)
    known = {name for table in tables for name in table.names}
    refuse_all(
        f"rename: {tables[0].unknown(old)}" for old, new in spec.rename.items() if new not in known
    )
    if spec.long:
        from reportgen.data.combining.long import Long

        tables = [Long(spec, spec.long, table) for table in tables]
    table = tables[0]
    if len(tables) > 1:
        from reportgen.data.combining.stack import Stack

        table = Stack(spec, tables)
    refuse_all(
        f"[data] categorical: {table.unknown(name)}"
        for name in spec.categorical
        if name not in table.names
    )
    return _made_wide(spec, table)


def _made_wide(spec: DataSpec, table: LazyDataset) -> LazyDataset:
    if not spec.wide:
        return table
    from reportgen.data.combining.join import date_column
    from reportgen.data.combining.wide import Wide

    time = spec.time if spec.time in table.names or not spec.time else date_column(table, spec.time)
    usual = [name for name in (spec.unit, time) if name and name in table.names]
    return Wide(spec.wide, list(spec.wide.keys) or usual, table)


def _read(spec: DataSpec) -> list[LazyDataset]:
    if spec.url_env:
        return [open_query(spec)]
    if not spec.path:
        raise InputError("[data]: no data is named. Give 'path', or 'url_env' with 'query'.")
    paths = spec.own_files()
    if not 0 < len(paths) <= MAX_FILES:
        cause = f"over {MAX_FILES:,} files match, the limit" if paths else "no such file"
        raise InputError(f"{spec.path}: {cause}. Check the pattern, which starts beside the spec.")
    tables = []
    for path, name in zip(paths, _short_names(paths), strict=True):
        contents = Contents(path, name)
        if len(paths) > _MOST_OPEN_FILES:
            contents.release()
        tables.append(open_file(spec, contents))
    return tables


def _short_names(paths: list[Path]) -> list[str]:
    """Each file's name, with as many folders as tell them all apart."""
    depth = 1
    while len({path.parts[-depth:] for path in paths}) < len(paths):
        depth += 1
    return ["/".join(path.parts[-depth:]) for path in paths]
