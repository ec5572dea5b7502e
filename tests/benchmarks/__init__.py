"""Fitwright beside its peers: `python -m tests.benchmarks`."""
