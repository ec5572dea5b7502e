"""What is said and shown of a distribution, beyond what every model has."""
