"""Read-only Cypher on an embedded engine, which runs in a process of its own."""

from factloom.cypher.describing import schema
from factloom.cypher.running import cypher

__all__ = ["cypher", "schema"]
