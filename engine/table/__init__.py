"""Tables: their columns, how files become tables, and edits to them."""
