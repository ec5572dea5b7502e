"""The model dock: the list of models, and a form for each kind."""
