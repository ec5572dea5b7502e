"""Custom likelihoods: models whose log-density the user types."""
