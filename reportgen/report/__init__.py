"""Wording, rounding and numbering: an analysis as a document."""
