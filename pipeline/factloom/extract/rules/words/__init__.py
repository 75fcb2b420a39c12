"""The word lists. A word belongs here only if it is general English, and not because one corpus needs it."""
