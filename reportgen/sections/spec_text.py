"""The parts of a spec that determine the numbers, as TOML that is safe to hand to a stranger.

It is rebuilt from named keys, so comments, folders, recipients and schedules cannot reach it.
"""

import hashlib
import json
import re
from collections.abc import Mapping
from typing import Any

from reportgen.reading import Reading
from reportgen.spec import Spec

_SHOWN = {
    *("se", "cluster", "hac_lags", "sample", "focus", "by"),
    *("data", "variables", "model", "lasso", "sweep", "validation"),
}
_MAIL_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+")


def spec_text(spec: Spec, reading: Reading) -> str:
    content = spec.model_dump(include=_SHOWN, exclude_defaults=True)
    data = content.pop("data", {})
    if data.pop("path", None) and reading.format != "frame":
        data = {"path": reading.source, **data}
    if "query" in data:
        # SQL may name servers, files and passwords. Its hash still tells two queries apart.
        data["query"] = f"sha256:{hashlib.sha256(data['query'].encode()).hexdigest()[:16]}"
    tables = {"data": data}
    for name in ("variables", "model", "lasso", "sweep", "validation"):
        tables[name] = content.pop(name, None)
    sections = [_pairs(content)]
    for name, table in tables.items():
        if isinstance(table, Mapping):
            sections += [f"[{name}]\n{_pairs(table)}"] if table else []
        else:
            sections += [f"[[{name}]]\n{_pairs(each)}" for each in table or ()]
    return _MAIL_ADDRESS.sub("…@…", "\n\n".join(filter(None, sections)))


def _pairs(table: Mapping[str, Any]) -> str:
    """JSON's strings, numbers, booleans and lists are also TOML's."""
    lines = []
    for key in sorted(table, key=lambda key: key not in ("name", "formula", "extends", "add")):
        name = key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else json.dumps(key, ensure_ascii=False)
        lines.append(f"{name} = {json.dumps(table[key], ensure_ascii=False)}")
    return "\n".join(lines)
