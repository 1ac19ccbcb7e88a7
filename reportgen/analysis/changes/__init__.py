"""What differs between two runs: in the rows, in the results, and what deserves an alert."""
