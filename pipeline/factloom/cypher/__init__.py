"""Cypher in two dialects: queries over the graph, and statements that work out a change to it."""

from typing import get_args

from factloom.core.options import Dialect
from factloom.core.settings import Settings
from factloom.cypher.engine import describing as neo4j_schema
from factloom.cypher.engine.running import Parameters, evaluate_write, read
from factloom.cypher.ladybug import describing as factloom_schema
from factloom.cypher.ladybug import running as ladybug
from factloom.errors import UsageError, did_you_mean
from factloom.query.present import check_page
from factloom.query.view import View
from factloom.results import CypherResult, SchemaResult

__all__ = ["cypher", "evaluate_write", "schema"]


def cypher(
    view: View,
    query: str,
    params: Parameters,
    limit: int | None,
    offset: int,
    settings: Settings,
    dialect: Dialect | None = None,
) -> CypherResult:
    """Run a query that only reads, in the given dialect or else in that of the settings."""
    check_page(limit, offset)
    run = read if _is_neo4j(dialect or settings.cypher_dialect) else ladybug.cypher
    return run(view, query, params, limit, offset, settings)


def schema(view: View, dialect: Dialect = "factloom") -> SchemaResult:
    return neo4j_schema.schema(view) if _is_neo4j(dialect) else factloom_schema.schema(view)


def _is_neo4j(dialect: str) -> bool:
    if dialect not in get_args(Dialect):
        raise UsageError(f"there is no dialect {dialect!r}; {did_you_mean(str(dialect), get_args(Dialect))}")
    return dialect == "neo4j"
