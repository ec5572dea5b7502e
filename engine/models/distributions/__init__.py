"""Distributions fitted to the values of one column."""
