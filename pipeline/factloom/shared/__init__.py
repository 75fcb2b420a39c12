"""What updates and queries both build on a snapshot."""
