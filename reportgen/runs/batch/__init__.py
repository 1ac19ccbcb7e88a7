"""One report for each group of `by`, and their index."""
