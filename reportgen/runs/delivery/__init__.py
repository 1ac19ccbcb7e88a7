"""Notices about runs, by mail, webhook and chat."""
