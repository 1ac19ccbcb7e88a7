"""Jinja templates, styles and the report's text."""
