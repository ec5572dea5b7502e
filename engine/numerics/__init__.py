"""Numerical methods that know no statistics."""
