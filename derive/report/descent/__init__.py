"""A descent as pictures, and as frames for the player."""
