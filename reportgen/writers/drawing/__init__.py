"""Charts, drawn with matplotlib."""

from reportgen.writers.drawing.image import draw

__all__ = ["draw"]
