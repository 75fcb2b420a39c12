"""Each stage of an update: load what a change touches, recompute it, and put the difference in a draft."""
