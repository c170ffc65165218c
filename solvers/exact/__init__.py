"""What keeps the normal equation's digits: extended precision, spent only where it is needed."""
