"""Runs: history, batches, schedules and delivery."""
