"""The sections of a derivation, each written on a `Board`."""
