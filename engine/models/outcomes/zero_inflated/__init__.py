"""Poisson and negative binomial counts with extra zeros."""
