"""The one language in which users write formulas, equations and conditions."""
