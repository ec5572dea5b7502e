"""Weibull and lognormal regression of a time to an event."""
