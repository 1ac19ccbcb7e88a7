"""The outlook: forecasts, their backtest, scenarios and the track record."""
