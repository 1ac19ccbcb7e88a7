"""From a design to fitted models."""
