"""What a variable does to the outcome, found by contrasting the fitted model's predictions."""
