"""Answers with citations, by a model or by quoting."""
