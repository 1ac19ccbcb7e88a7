"""From fitted models to comparisons, tests and findings."""
