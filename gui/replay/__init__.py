"""Apply to other data: one file or sheet, or a folder of files."""
