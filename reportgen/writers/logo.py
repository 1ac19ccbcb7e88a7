"""The user's logo, checked before any writer places it."""

import io
from dataclasses import dataclass
from pathlib import Path

from reportgen.errors import InputError

MOST_BYTES = 5_000_000


@dataclass(frozen=True)
class Logo:
    content: bytes
    media_type: str
    suffix: str


def read_logo(path: Path) -> Logo:
    try:
        if not path.is_file():
            raise _refusal(path, "there is no such file", "Paths are relative to the spec")
        if path.stat().st_size > MOST_BYTES:
            raise _refusal(path, f"it is over {MOST_BYTES // 10**6} MB", "Use a smaller image")
        content = path.read_bytes()
    except OSError as error:
        raise _refusal(path, str(error.strerror), "Check the path and its permissions") from error
    return _svg(path, content) if path.suffix.lower() == ".svg" else _raster(path, content)


def read_raster_logo(path: Path) -> Logo:
    logo = read_logo(path)
    if logo.suffix == "svg":
        raise _refusal(path, "Word and LaTeX cannot place an SVG", "Use a PNG or JPEG for them")
    return logo


def _svg(path: Path, content: bytes) -> Logo:
    from xml.etree import ElementTree

    try:
        root = ElementTree.fromstring(content)
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise _refusal(path, f"it is not valid SVG ({error})", "Export it again") from error
    if root.tag != "{http://www.w3.org/2000/svg}svg":
        raise _refusal(path, "it has no <svg> element in the SVG namespace", "Export it again")
    return Logo(content, "image/svg+xml", "svg")


def _raster(path: Path, content: bytes) -> Logo:
    from PIL import Image, ImageOps

    try:
        with Image.open(io.BytesIO(content), formats=["PNG", "JPEG"]) as image:
            image.thumbnail((1600, 1600))
            upright = ImageOps.exif_transpose(image).convert("RGBA")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        cause = "it is not a readable PNG, JPEG or SVG image"
        raise _refusal(path, cause, "Export it again in one of those formats") from error
    # One plain PNG suits every writer, whatever the colour space and metadata of the original.
    upright.info.clear()
    stream = io.BytesIO()
    upright.save(stream, "PNG")
    return Logo(stream.getvalue(), "image/png", "png")


def _refusal(path: Path, cause: str, remedy: str) -> InputError:
    return InputError(f"[report] logo: cannot use {path}: {cause}. {remedy}.")
