"""The tools that need no data: the distribution calculator, and simulation from a true model."""
