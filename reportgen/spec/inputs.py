"""The files that a run reads, and that it must therefore never replace."""

from pathlib import Path

from reportgen.spec.root import Spec

_TEMPLATES = ("report.html", "style.css")


def input_files(spec: Spec) -> list[Path]:
    """The spec itself, its data, and its style files."""
    return [*filter(None, [spec.path]), *spec.data.files(), *style_files(spec)]


def style_files(spec: Spec) -> list[Path]:
    """The logo, the user's templates, and the files that those templates name.

    Other files in the templates' folder do not count, as it may be the output folder too.
    """
    logo, folder = spec.report.logo, spec.report.templates
    found = [logo] if logo and logo.is_file() else []
    if folder:
        others = sorted(path for path in folder.rglob("*") if path.is_file())
        used = [folder / name for name in _TEMPLATES if (folder / name).is_file()]
        for template in used:  # It grows while it is walked.
            text = template.read_bytes()
            used += [p for p in others if p not in used and _named_in(text, p)]
        found += sorted(used)
    return found


def _named_in(text: bytes, path: Path) -> bool:
    name = path.name.encode(errors="replace")
    return any(mark + name in text for mark in (b'"', b"'", b"/"))
