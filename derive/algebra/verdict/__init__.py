"""Is a model linear in its parameters? `linearity.py` asks; the other files find the proof."""
