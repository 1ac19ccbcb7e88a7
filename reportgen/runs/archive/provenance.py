"""What, beside the data, a run's files depend on."""

import hashlib
import json
import os
from pathlib import Path

from reportgen.spec import Spec
from reportgen.spec.inputs import style_files
from reportgen.system.files import relative_path
from reportgen.version import VERSION


def spec_json(spec: Spec) -> bytes:
    """The keys that were set, with paths relative to the spec again. Comments are not kept."""
    home = spec.path.parent if spec.path else Path.cwd()

    def text(value: object) -> str:
        return relative_path(value, home) if isinstance(value, Path) else str(value)

    content = spec.model_dump(exclude_unset=True)
    data = content.get("data", {})
    for source in (data, *data.get("join", ())):
        if query := source.get("query"):
            # SQL may name servers and passwords. Its hash still tells two queries apart.
            source["query"] = f"sha256:{hashlib.sha256(query.encode()).hexdigest()}"
    return json.dumps(content, default=text, indent=1, ensure_ascii=False).encode() + b"\n"


def file_state(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


def grouping_fingerprint(spec: Spec) -> str:
    """Of the keys that decide which groups a batch has."""
    keys = [spec.by, spec.data.where, sorted(spec.variables.items())]
    return hashlib.sha256(json.dumps(keys).encode()).hexdigest()


def settings_fingerprint(spec: Spec) -> str:
    """When it is run, and how much history is kept, make no difference to a report."""
    digest = hashlib.sha256(VERSION.encode())
    content = json.loads(spec_json(spec))
    kept = {key: value for key, value in content.items() if key not in ("schedule", "history")}
    digest.update(json.dumps(kept, sort_keys=True).encode())
    for path in style_files(spec):
        digest.update(os.fsencode(path.name) + path.read_bytes())
    return digest.hexdigest()
