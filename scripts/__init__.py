"""Tools for setting up, building and documenting Fitwright."""
