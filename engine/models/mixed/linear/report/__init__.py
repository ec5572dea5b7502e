"""What only a linear mixed model adds to the report."""
