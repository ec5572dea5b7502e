"""What only a Cox model shows."""
