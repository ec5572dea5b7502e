"""Linear mixed models, by REML or maximum likelihood."""
