"""The history of a spec: its runs on disk, and what the next run is compared with."""
