"""What only a fit with errors in both variables shows."""
