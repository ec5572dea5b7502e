"""Start Fitwright."""
