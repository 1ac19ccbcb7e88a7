"""The output formats. Each is one module here with `write(document, stem)`, imported on use."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from reportgen.errors import InputError, did_you_mean
from reportgen.report.document import Document
from reportgen.writers.images import ImageFormat
from reportgen.writers.logo import read_logo, read_raster_logo
from reportgen.writers.pango import load_weasyprint


@dataclass(frozen=True)
class Format:
    module: str
    images: ImageFormat | None
    """What it asks `images.draw_all` for."""


FORMATS = {
    "html": Format("html", "svg"),
    "pdf": Format("pdf", "svg"),
    "tex": Format("latex", "pdf"),
    "docx": Format("word", "png"),
    "xlsx": Format("excel", None),
    "md": Format("markdown", "svg"),
}


def render(document: Document, formats: Sequence[str], stem: str) -> dict[str, bytes]:
    """Every file of the given formats, by its name relative to the output folder."""
    files: dict[str, bytes] = {}
    for name in dict.fromkeys(formats):
        files |= import_module(f"{__package__}.{_known(name).module}").write(document, stem)
    return files


def check(formats: Sequence[str], logo: Path | None, templates: Path | None) -> None:
    """Raise now what `render` would raise only after the models have been fitted."""
    if logo:
        (read_raster_logo if {"tex", "docx"} & set(formats) else read_logo)(logo)
    if templates:
        from reportgen.writers.html.templating import Templates

        Templates(templates)
    if "pdf" in formats:
        load_weasyprint()


def _known(name: str) -> Format:
    if name not in FORMATS:
        raise InputError(f"Unknown format '{name}'. {did_you_mean(name, FORMATS)}")
    return FORMATS[name]
