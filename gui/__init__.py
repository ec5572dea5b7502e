"""The window. It states intents and draws replies; the engine does the statistics."""
