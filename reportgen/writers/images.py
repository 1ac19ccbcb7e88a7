"""The one place where a document's charts become images."""

import html
import re
from base64 import b64encode
from collections.abc import Callable
from dataclasses import replace
from math import ceil
from typing import Literal
from weakref import WeakKeyDictionary

from reportgen.report.chart import Chart
from reportgen.report.document import Document, Figure

ImageFormat = Literal["svg", "png", "pdf"]

_PHONE_WIDTH = 3.5
"""In inches, so that the image is shown at about its own size."""
_TWO_LINES = 0.29
"""The height of a row whose name wraps, in inches."""
_drawn: WeakKeyDictionary[Chart, dict[ImageFormat, bytes]] = WeakKeyDictionary()


def draw_all(
    document: Document, format: ImageFormat, reshape: Callable[[Chart], Chart] = lambda chart: chart
) -> dict[str, bytes]:
    """Each figure's image by the figure's id. A chart is drawn once for each image format."""
    figures = (block for block in document.blocks() if isinstance(block, Figure))
    return {figure.id: _image(reshape(figure.chart), format) for figure in figures}


def _image(chart: Chart, format: ImageFormat) -> bytes:
    from reportgen.writers.drawing import draw

    images = _drawn.setdefault(chart, {})
    if format not in images:
        images[format] = draw(chart, format)
    return images[format]


def for_phone(chart: Chart) -> Chart:
    """Narrow, with its panels under one another and room for their text to wrap."""
    panels = tuple(panel for panel in chart.panels if panel.layers)
    row_height = chart.height / max(ceil(len(chart.panels) / chart.columns), 1)
    names = max((len(panel.y.categories) for panel in panels), default=0)
    row_height = max(row_height, _TWO_LINES * names + 0.5) + 0.3
    height = row_height * max(len(panels), 1) + 0.15 * len(chart.legend)
    shared = chart.shared if chart.columns == 1 else None
    return replace(
        chart, width=_PHONE_WIDTH, height=height, panels=panels, columns=1, shared=shared
    )


def for_any_viewer(svg: bytes) -> bytes:
    """The SVG with each text held to its measured width, since a viewer's font may be wider."""
    from reportgen.writers.drawing.text import text_width

    def held(match: re.Match[str]) -> str:
        width = text_width(html.unescape(match[2]))
        return f'{match[1]} textLength="{width:.1f}" lengthAdjust="spacingAndGlyphs">{match[2]}'

    return re.sub(r"(<text [^>]*)>([^<]+)", held, svg.decode()).encode()


def plot_area(svg: bytes) -> tuple[float, float]:
    """The left edge and the width of the first panel, as shares of the image's width."""
    clip = re.search(rb'<clipPath[^>]*>\s*<rect x="([\d.]+)" y="[^"]*" width="([\d.]+)"', svg)
    width = float(re.findall(rb'viewBox="0 0 ([\d.]+)', svg)[0])
    return (float(clip[1]) / width, float(clip[2]) / width) if clip else (0, 1)


def data_uri(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"
