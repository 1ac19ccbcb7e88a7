"""The Word document."""

from reportgen.writers.word.document import write

__all__ = ["write"]
