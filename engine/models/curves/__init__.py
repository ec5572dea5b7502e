"""Nonlinear least squares for any equation, with no start values needed."""
