"""Seeded data and specs for the benchmarks."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

Tables = dict[str, Any]


def regression_data(rows: int, columns: int, correlation: float = 0.5) -> pd.DataFrame:
    """Ten of the first fifty predictors matter, and the errors are heteroskedastic."""
    rng = np.random.default_rng([rows, columns])
    x = rng.standard_normal((columns, rows))
    for row, before in zip(x[1:], x, strict=False):
        row *= np.sqrt(1 - correlation**2)
        row += correlation * before
    chosen = rng.permutation(min(columns, 50))[:10]
    y = rng.uniform(0.2, 1, len(chosen)) @ x[chosen] + rng.normal(0, 1 + abs(x[0]) / 2)
    frame = pd.DataFrame(x.round(5, out=x).T, copy=False).add_prefix("x")
    frame["y"] = y.round(5)
    return frame


def with_groups(frame: pd.DataFrame) -> pd.DataFrame:
    """A panel of ten-row firms seen in some of fifty years, with other kinds of column."""
    rng, rows = np.random.default_rng(0), np.arange(len(frame))
    return frame.assign(
        t=rows,
        firm=rows // 10,
        year=(rng.integers(0, 50, len(rows) // 10 + 1)[rows // 10] + 3 * (rows % 10)) % 50,
        trade=rng.integers(0, min(300, len(rows) // 10), len(rows)),
        town=rng.integers(0, min(2000, len(rows) // 10), len(rows)),
        sector=rows // 10 % 5,
        age=rows % 10,
        law=(rows % 10 >= 3 + 2 * (rows // 10 % 5)) * 1,
        visits=rng.poisson(np.exp(frame["y"] / 5)),
        yes=(frame["y"] > 0) * 1,
        d=(frame["x0"] + frame["x1"] + rng.standard_normal(len(rows))).round(5),
    )


def terms(count: int) -> str:
    return " + ".join(f"x{number}" for number in range(count))


def comparison(columns: int) -> Tables:
    """Five nested models and a LASSO on every predictor: what the peer scripts do too."""
    step = min(columns, 50) // 5
    sizes = range(step, 5 * step + 1, step)
    models = [{"name": f"m{size}", "formula": f"y ~ {terms(size)}"} for size in sizes]
    return {"model": models, "lasso": [{"formula": "y ~ ."}]}


SAVERS: dict[str, Callable[[pd.DataFrame, Path], object]] = {
    "csv": lambda frame, path: pyarrow.csv.write_csv(pa.Table.from_pandas(frame), path),
    "txt": lambda frame, path: frame.to_csv(path, sep=";", decimal=",", index=False),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "dta": lambda frame, path: frame.to_stata(path, write_index=False),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False, engine="xlsxwriter"),
}


def write_data(frame: pd.DataFrame, folder: Path, suffix: str = "csv") -> Path:
    SAVERS[suffix](frame, path := folder / f"data.{suffix}")
    return path


def write_spec(data: Path, tables: Tables, stem: str = "spec") -> Path:
    tables = tables | {"data": {"path": data.name, **tables.get("data", {})}}
    lines = []
    for name, content in tables.items():
        for table in content if isinstance(content, list) else [content]:
            lines.append(f"[[{name}]]" if isinstance(content, list) else f"[{name}]")
            lines += [f"{key} = {json.dumps(value)}" for key, value in table.items()]
    (path := data.with_name(f"{stem}.toml")).write_text("\n".join(lines))
    return path
