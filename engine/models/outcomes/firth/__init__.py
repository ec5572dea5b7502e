"""Logistic regression by Firth's penalized likelihood."""
