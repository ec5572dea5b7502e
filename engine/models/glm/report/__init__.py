"""What is said and shown of a GLM, beyond what every model has."""
