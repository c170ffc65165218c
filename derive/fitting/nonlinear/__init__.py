"""Fits of rejected models: starts read from the formula, the search, and its plainest answer."""
