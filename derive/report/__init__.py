"""Fit to figures, documents and a script."""
