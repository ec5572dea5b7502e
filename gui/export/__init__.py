"""Everything that leaves the application: pictures, tables, data and reports."""
