"""What every layer shares: rows, periods, the ontology, settings and progress."""
