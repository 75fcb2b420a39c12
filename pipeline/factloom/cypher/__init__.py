"""Cypher: queries over the graph, and statements that work out a change to it."""

from factloom.cypher.describing import schema
from factloom.cypher.running import cypher
from factloom.cypher.statements import evaluate_write

__all__ = ["cypher", "evaluate_write", "schema"]
