"""Model specifications, and the pure functions that fit them."""
