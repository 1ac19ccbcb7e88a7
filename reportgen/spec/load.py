"""TOML or a mapping to a `Spec`, with every problem reported at once."""

import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from reportgen.errors import InputError, did_you_mean, private, refuse_all
from reportgen.spec.root import Spec

MAX_SPEC_BYTES = 2**20


def load_spec(path: Path) -> Spec:
    try:
        if path.stat().st_size > MAX_SPEC_BYTES:
            raise InputError(f"{path}: a spec is at most 1 MiB. Is this the data file?")
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Give the path of a spec file.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text, which TOML is. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path}: not valid TOML: {error}. Text needs straight quotes, a path with "
            "backslashes needs 'single' ones, and a no-break or full-width space needs retyping."
        ) from None
    return parse_spec(content, path)


def parse_spec(content: Mapping[str, Any], path: Path | None = None) -> Spec:
    """Paths are relative to `path`'s folder, or else to the working directory."""
    folder = path.absolute().parent if path else Path.cwd()
    try:
        spec = Spec.model_validate(content, context={"folder": folder})
    except ValidationError as error:
        name = path.name if path else "spec"
        refuse_all(f"{name}: {_describe(problem)}" for problem in error.errors())
        raise
    spec._path = path.absolute() if path else None
    return spec


def _describe(problem: ErrorDetails) -> str:
    location = problem["loc"]
    place = ".".join(str(s) if isinstance(s, str) else f"#{s + 1}" for s in location)
    place = place.replace(".#", " #") or "top level"
    # A query of the wrong type is still SQL.
    given = f"{problem['input']!r:.60}"
    given = private(given) if {"query", "data", "join"} & set(location[-1:]) else given
    match problem["type"]:
        case "extra_forbidden":
            return f"{place}: unknown key. {_hint(location)}"
        case "missing":
            return f"{place}: this key is required. Add it."
        case "tuple_type" if isinstance(problem["input"], dict):
            table = ".".join(step for step in location if isinstance(step, str))
            return f"{place}: write [[{table}]] with double brackets."
        case "tuple_type":
            return f"{place}: expected a list, such as [{problem['input']!r}]."
        case "value_error":
            return f"{place}: {str(problem['ctx']['error']).rstrip('.')}."
        case _:
            return f"{place}: {problem['msg']}, not {given}."


def _hint(location: tuple[int | str, ...]) -> str:
    key = str(location[-1])
    table: type[BaseModel] | None = Spec
    for step in location[:-1]:
        if table and isinstance(step, str) and step in table.model_fields:
            table = _table_in(table.model_fields[step].annotation)
    if key in Spec.model_fields:
        return "It belongs at the top of the spec, above the first [table]."
    homes = [
        name
        for name, field in Spec.model_fields.items()
        if (home := _table_in(field.annotation)) and key in home.model_fields
    ]
    if homes:
        return f"It belongs in the '{homes[0]}' table."
    return did_you_mean(key, table.model_fields if table else ())


def _table_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_table_in, get_args(annotation))), None)


def spec_of_formulas(
    formulas: Sequence[str], lassos: Sequence[str], options: Mapping[str, Any]
) -> Spec:
    if not (formulas or lassos):
        raise InputError("Nothing to fit. Give a formula such as 'y ~ x1 + x2'.")
    if clash := options.keys() & {"model", "lasso"}:
        raise InputError(f"'{clash.pop()}' is set by the formulas. Use a spec for model options.")

    def tables(name: str, sources: Sequence[str]) -> list[dict[str, str]]:
        return [
            {"name": f"{name} {number}" if len(sources) > 1 else name, "formula": source}
            for number, source in enumerate(sources, 1)
        ]

    return parse_spec(
        {**options, "model": tables("OLS", formulas), "lasso": tables("LASSO", lassos)}
    )


def with_data_file(spec: Spec, path: Path) -> Spec:
    source = {"path": path.absolute(), "url_env": None, "query": None}
    return spec.model_copy(update={"data": spec.data.model_copy(update=source)})
