"""Text to Model: the grammar, names and their roles, limits."""
