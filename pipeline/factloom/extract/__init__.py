"""Documents to passages, mentions and statements."""

# Raise one when its output changes: documents from before then count as stale.
SPLITTER_VERSION = 1
RULES_VERSION = 2
