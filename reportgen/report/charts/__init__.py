"""From an analysis to figures."""
