"""Microplates: their wells, and the map that says what each holds."""
