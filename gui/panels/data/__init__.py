"""The data: what was read, its columns, its cells, and the changes that can be made to it."""
