"""A figure as plain data."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Chart:
    width: float
    height: float
    """In inches."""
