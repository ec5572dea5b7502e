"""What is said and shown of a linear model, beyond what every model has."""
