"""An agent's writes: entities and facts as given, and notes to extract."""
