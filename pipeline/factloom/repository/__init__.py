"""Typed reads and writes over a snapshot. Outside `store`, only this package knows the tables."""
