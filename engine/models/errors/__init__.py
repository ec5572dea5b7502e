"""Errors that are not normal, for the kinds of model that offer them."""
