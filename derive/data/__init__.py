"""Bytes to Table, and the seeded examples."""
