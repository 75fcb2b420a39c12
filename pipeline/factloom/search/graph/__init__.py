"""Graph search: rank the relation paths from a question's entities, and give the whole set at the end of each."""
