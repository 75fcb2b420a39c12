"""Sentences, names, terms and dates in plain text."""
