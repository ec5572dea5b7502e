"""Apply a document's import choices, steps, models and styles to other data."""
