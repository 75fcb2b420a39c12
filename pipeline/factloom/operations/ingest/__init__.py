"""An ingest: find what changed in the sources, extract it, and commit it batch by batch."""
