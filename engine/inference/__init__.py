"""Intervals, predictions, diagnostics and tests, written once for every kind of fit."""
