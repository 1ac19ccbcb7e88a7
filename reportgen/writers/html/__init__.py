"""The HTML file, and the markup that the PDF is printed from."""

from reportgen.writers.html.page import write

__all__ = ["write"]
