"""A module or folder for each kind of model, which names its form `FORM`."""
