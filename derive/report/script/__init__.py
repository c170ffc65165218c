"""A fit as a NumPy script."""
