"""What is said and shown of a curve, beyond what every model has."""
