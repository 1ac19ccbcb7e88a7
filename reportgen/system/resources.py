"""Where the bundled templates and sample data live, installed or in a checkout."""

from importlib.resources import files
from pathlib import Path
from typing import Literal


def bundled(folder: Literal["templates", "sample_data"]) -> Path:
    return Path(str(files(f"reportgen.{folder}")))
