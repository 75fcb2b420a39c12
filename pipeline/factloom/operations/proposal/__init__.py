"""`map`: propose a mapping from the names and the values of tables, with no model."""
