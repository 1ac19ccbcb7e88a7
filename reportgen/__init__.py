"""Reports that compare OLS and LASSO models fairly."""
