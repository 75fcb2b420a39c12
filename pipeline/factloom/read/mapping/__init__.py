"""Mappings, which say what entities and facts the rows of a table state, so that no extractor has to guess."""
