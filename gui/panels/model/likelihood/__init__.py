"""The forms of a fitted distribution and of a typed likelihood, and the choice of errors."""
