"""Responses beyond the GLM: the shared fitter, and a folder for each kind that is built on it."""
