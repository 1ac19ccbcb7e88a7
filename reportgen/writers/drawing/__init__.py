"""Charts, drawn on matplotlib's `Axes`."""

from reportgen.writers.drawing.image import draw, editable_figure

__all__ = ["draw", "editable_figure"]
