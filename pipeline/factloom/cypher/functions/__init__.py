"""Cypher's functions, with Neo4j's meanings. Importing a module adds its functions to the table."""

from factloom.cypher.functions import numeric, scalar, temporal
from factloom.cypher.functions.registry import FUNCTIONS

__all__ = ["FUNCTIONS", "numeric", "scalar", "temporal"]
