"""Example data and specs."""
