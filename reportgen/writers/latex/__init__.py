"""The LaTeX document, and its tables as files of their own."""

from reportgen.writers.latex.document import write

__all__ = ["write"]
