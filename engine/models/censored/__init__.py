"""Lines and curves whose response has censored values."""
