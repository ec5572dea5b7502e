"""Curves that are the solutions of systems of differential equations."""
