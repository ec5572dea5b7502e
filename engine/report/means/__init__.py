"""The tables, figures and sentences of adjusted means."""
