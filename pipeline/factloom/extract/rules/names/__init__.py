"""Find the spans of names in tokenized sentences."""
