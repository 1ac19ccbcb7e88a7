"""Files, frames and queries to typed columns."""
