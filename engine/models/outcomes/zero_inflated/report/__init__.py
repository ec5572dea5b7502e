"""What is said and shown of a zero-inflated model, beyond what every model has."""
