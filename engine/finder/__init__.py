"""What the search box finds: analyses by the names that users know, and how each is set up on a table."""
