"""Ordered categories, by the proportional odds model."""
