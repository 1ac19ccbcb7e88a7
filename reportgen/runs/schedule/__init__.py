"""Running specs when they are due."""
