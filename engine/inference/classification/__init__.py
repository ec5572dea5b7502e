"""How well a fit of a yes/no response tells its outcomes apart."""
