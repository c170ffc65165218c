"""Text to an expression: notation, tokens, words, the syntax tree, then SymPy."""
