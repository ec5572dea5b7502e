"""What is shown of a fit, as plain data that the window, reports and command line all draw."""
