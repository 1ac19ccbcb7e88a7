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
_TABLES = ("data", "variables", "model", "lasso", "sweep", "validation")
_SHOWN = (*_TOP, *_TABLES)
_MAIL_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+")


def spec_content(spec: Spec, reading: Reading) -> dict[str, Any]:
    content = spec.model_dump(mode="json", include=set(_SHOWN), exclude_defaults=True)
    data = content.get("data", {})
    if data.pop("path", None) and reading.format != "frame":
        content["data"] = data = {"path": reading.source, **data}
    if "query" in data:
        # SQL may name servers, files and passwords. Its hash still tells two queries apart.
        data["query"] = f"sha256:{hashlib.sha256(data['query'].encode()).hexdigest()[:16]}"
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
        table = content.get(name, [])
        if isinstance(table, dict):
            parts.append(f"[{name}]\n{_pairs(table)}")
        else:
            parts += [f"[[{name}]]\n{_pairs(each)}" for each in table]
    return "\n\n".join(filter(None, parts))


def _pairs(table: Mapping[str, Any]) -> str:
    """JSON's strings, numbers, booleans and lists are also TOML's."""
    lines = []
    for key in sorted(table, key=lambda key: key not in ("name", "formula", "extends", "add")):
        name = key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else json.dumps(key, ensure_ascii=False)
        lines.append(f"{name} = {json.dumps(table[key], ensure_ascii=False)}")
    return "\n".join(lines)
