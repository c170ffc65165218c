"""Type a regression model, read its derivation, and run that very derivation on data."""

import lazy_loader

# The public names stand in __init__.pyi. Each loads on first use, so that checking a formula
# imports no numerical library.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
