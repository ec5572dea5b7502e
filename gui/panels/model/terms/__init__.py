"""The controls of a ~ formula, for every kind of model that has one."""
