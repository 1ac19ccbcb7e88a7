"""The LASSO: exact paths and the rules that pick a point on them."""
