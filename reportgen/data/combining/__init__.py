"""Several tables to one: stacked, reshaped and joined, one column at a time."""
