"""What only the proportional odds model shows."""
