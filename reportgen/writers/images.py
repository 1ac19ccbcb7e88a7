"""The one place where a document's charts become images."""

import html
import re
from base64 import b64encode
from dataclasses import replace
from math import ceil
from typing import Literal
from weakref import WeakKeyDictionary

from reportgen.report.chart import Chart
from reportgen.report.document import Document, Figure

ImageFormat = Literal["svg", "png", "pdf"]

_PHONE_WIDTH = 3.5
"""In inches, so that the image is shown at about its own size."""
_drawn: WeakKeyDictionary[Chart, dict[ImageFormat, bytes]] = WeakKeyDictionary()


def draw_all(document: Document, format: ImageFormat) -> dict[str, bytes]:
    """Each figure's image by the figure's id. A chart is drawn once for each image format."""
    return {
        block.id: _image(block, format) for block in document.blocks() if isinstance(block, Figure)
    }


def _image(figure: Figure, format: ImageFormat) -> bytes:
    from reportgen.writers.drawing import draw

    images = _drawn.setdefault(figure.chart, {})
    if format not in images:
        images[format] = draw(figure.chart, format)
    return images[format]


def draw_narrow(figure: Figure) -> bytes:
    """The figure as an SVG for a phone, with its panels under one another."""
    from reportgen.writers.drawing import draw

    chart = figure.chart
    panels = tuple(panel for panel in chart.panels if panel.layers)
    row_height = chart.height / max(ceil(len(chart.panels) / chart.columns), 1)
    height = (row_height + 0.3) * max(len(panels), 1)
    shared = chart.shared if chart.columns == 1 else None
    narrow = replace(chart, width=_PHONE_WIDTH, height=height, columns=1, shared=shared)
    return draw(replace(narrow, panels=panels), "svg")


def for_any_viewer(svg: bytes) -> bytes:
    """The SVG with each text held to its measured width, since a viewer's font may be wider."""
    from reportgen.writers.drawing.text import text_width

    def held(match: re.Match[str]) -> str:
        width = text_width(html.unescape(match[2]))
        return f'{match[1]} textLength="{width:.1f}" lengthAdjust="spacingAndGlyphs">{match[2]}'

    return re.sub(r"(<text [^>]*)>([^<]+)", held, svg.decode()).encode()


def plot_area(svg: bytes, chart: Chart) -> tuple[float, float]:
    """The left edge and the width of the first panel, as shares of the image's width."""
    clip = re.search(rb'<clipPath[^>]*>\s*<rect x="([\d.]+)" y="[^"]*" width="([\d.]+)"', svg)
    width = 72 * chart.width
    return (float(clip[1]) / width, float(clip[2]) / width) if clip else (0, 1)


def data_uri(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"
