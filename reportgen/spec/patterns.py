"""A path that may be a pattern, such as drop/*.csv."""

import re
from pathlib import Path

_WILDCARD = re.compile(r"[*?]|\[.+\]")


def matching_files(path: Path) -> list[Path]:
    """The files of a pattern in name order. Any other path is given back, whether or not it exists.

    A file or folder that exists under its very name is no pattern, whatever brackets it has.
    """
    try:
        root = next(folder for folder in (path, *path.parents) if folder.exists())
        pattern = str(path.relative_to(root))
        if not _WILDCARD.search(pattern):
            return [path]
        found = [file for file in root.glob(pattern) if file.is_file()]
    except (OSError, ValueError, StopIteration):
        return [path]
    return sorted(file for file in found if not _is_scratch(file.relative_to(root)))


def _is_scratch(path: Path) -> bool:
    """Hidden files, and those that Excel keeps beside an open workbook."""
    return any(part.startswith((".", "~$")) for part in path.parts)
