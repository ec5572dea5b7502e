"""From the terms of a ~ formula to well-conditioned blocks of a design matrix."""
