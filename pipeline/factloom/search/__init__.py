"""Finding evidence, with no chat call."""
