"""What is said and shown of errors that are not normal, beyond what every model has."""
