"""What a run finds and stores, as frozen plain data."""
