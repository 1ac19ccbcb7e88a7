"""The parts of a spec that determine the numbers, as TOML that is safe to hand to a stranger.

It is rebuilt from named keys, so comments, folders, recipients and schedules cannot reach it.
"""

import hashlib
import json
import re
from collections.abc import Mapping
from typing import Any

from reportgen.schema.reading import Reading
from reportgen.spec import Spec

_TOP = ("se", "cluster", "hac_lags", "sample", "focus", "by")
_TABLES = (
    "data",
    "variables",
    "model",
    "lasso",
    "sweep",
    "event_study",
    "margins",
    "validation",
    "forecast",
)
_SHOWN = (*_TOP, *_TABLES)
_MAIL_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+")


def spec_content(spec: Spec, reading: Reading) -> dict[str, Any]:
    content = spec.model_dump(mode="json", include=set(_SHOWN), exclude_defaults=True)
    data = content.get("data", {})
    if reading.format == "frame":
        data.pop("path", None)
    for source, table in zip(spec.data.sources, [data, *data.get("join", ())], strict=True):
        if source.path and "path" in table:
            table["path"] = source.path.name
        if "query" in table:
            # SQL may name servers, files and passwords. Its hash still tells two queries apart.
            table["query"] = f"sha256:{hashlib.sha256(table['query'].encode()).hexdigest()[:16]}"
    return {key: _masked(content[key]) for key in _SHOWN if content.get(key, {}) != {}}


def _masked(value: Any) -> Any:
    if isinstance(value, dict):
        return {_masked(key): _masked(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_masked(item) for item in value]
    return _MAIL_ADDRESS.sub("…@…", value) if isinstance(value, str) else value


def spec_text(spec: Spec, reading: Reading) -> str:
    content = spec_content(spec, reading)
    parts = [_pairs({key: content[key] for key in _TOP if key in content})]
    for name in _TABLES:
        parts += _tables(name, content.get(name, []))
    return "\n\n".join(filter(None, parts))


def _tables(name: str, content: dict[str, Any] | list[dict[str, Any]]) -> list[str]:
    """A table or a list of tables, each followed by those within it."""
    parts = []
    for table in [content] if isinstance(content, dict) else content:
        inner = {key: value for key, value in table.items() if _holds_tables(value)}
        heading = f"[{name}]" if table is content else f"[[{name}]]"
        pairs = _pairs({key: value for key, value in table.items() if key not in inner})
        parts += [f"{heading}\n{pairs}"] if pairs or table is not content else []
        for key, value in inner.items():
            parts += _tables(f"{name}.{_key(key)}", value)
    return parts


def _holds_tables(value: Any) -> bool:
    return isinstance(value[0] if value and isinstance(value, list) else value, dict)


def _key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else json.dumps(key, ensure_ascii=False)


def _pairs(table: Mapping[str, Any]) -> str:
    """JSON's strings, numbers, booleans and lists are also TOML's."""
    lines = []
    for key in sorted(table, key=lambda key: key not in ("name", "formula", "extends", "add")):
        lines.append(f"{_key(key)} = {json.dumps(table[key], ensure_ascii=False)}")
    return "\n".join(lines)
