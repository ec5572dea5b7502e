"""The centre of the window: draws any page of `engine.report.content`, and knows no particular view."""
