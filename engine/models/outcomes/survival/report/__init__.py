"""What only Weibull and lognormal regression show."""
