"""Mixed models: linear, generalized and population curves."""
