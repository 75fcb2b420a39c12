"""Documents to passages, mentions and statements."""
