"""The sidebar's data."""
