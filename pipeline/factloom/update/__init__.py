"""The write path. An operation plans a `Change`, the stages derive the views from it, and the committer publishes."""
