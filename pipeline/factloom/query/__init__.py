"""Look-ups, search and answers."""
