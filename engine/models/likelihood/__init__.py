"""Likelihoods beyond least squares: distributions, other error distributions and typed log-densities."""
