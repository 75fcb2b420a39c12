"""Look-ups and walks, seen through a read's filters."""
