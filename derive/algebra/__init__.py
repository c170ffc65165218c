"""Model to verdict and derivation: the cost, the rules, the matrix form, their printing."""
