"""Cells to typed columns: numbers, dates or categories."""
