"""Fitted models as statsmodels results objects."""
