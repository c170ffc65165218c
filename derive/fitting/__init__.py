"""Model and Table to Fit: compiling the derivation, statistics, validation."""
