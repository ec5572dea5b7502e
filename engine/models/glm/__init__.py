"""Generalized linear models, by Newton's method on blocks of rows."""
