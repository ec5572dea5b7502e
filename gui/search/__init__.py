"""The search box for analyses, commands, views, curves, examples and the manual."""
