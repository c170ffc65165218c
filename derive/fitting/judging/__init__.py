"""How good a fit is: statistics, intervals, diagnostics, and error on held-out rows."""
