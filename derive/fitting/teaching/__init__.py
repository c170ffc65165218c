"""Numbers for a lesson: samples, worked examples and exercises."""
