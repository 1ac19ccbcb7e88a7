"""The one place where a document's charts become images."""

from base64 import b64encode
from typing import Literal
from weakref import WeakKeyDictionary

from reportgen.report.chart import Chart
from reportgen.report.document import Document, Figure

ImageFormat = Literal["svg", "png", "pdf"]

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


def data_uri(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"
