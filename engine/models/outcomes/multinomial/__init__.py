"""Unordered categories, by the multinomial logit model."""
