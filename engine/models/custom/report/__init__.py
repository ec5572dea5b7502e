"""What is said and shown of a custom likelihood, beyond what every model has."""
