"""Adjusted means, their contrasts and marginal effects, for any fit that has a mean."""
