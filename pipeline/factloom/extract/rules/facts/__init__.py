"""Find the facts that a sentence states about its entities."""
