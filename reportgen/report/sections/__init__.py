"""From an analysis to a document."""
