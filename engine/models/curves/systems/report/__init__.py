"""What only a system of differential equations shows."""
