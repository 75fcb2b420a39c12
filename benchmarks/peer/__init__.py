"""The parts of `peers.py`. A driver runs in its system's own environment, so it imports only that system."""
