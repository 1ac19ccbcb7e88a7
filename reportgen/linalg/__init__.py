"""The numerical core: factors, least squares and covariances."""
