"""The files of an index. No other package knows their names."""
