"""Generalized linear mixed models: yes/no outcomes and counts, with normal random effects."""
