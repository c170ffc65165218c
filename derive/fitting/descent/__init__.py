"""Descents to watch: their runs, their predicted rates and their cost surface."""
