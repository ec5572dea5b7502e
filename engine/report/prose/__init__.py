"""What is said of a fit in sentences."""
