"""The browser side of the Descent tab."""
