"""Cypher's values, and what its operators mean for them."""
