"""Nonlinear least squares for typed equations, with no start values needed."""
