"""Evaluate a statement that writes, without changing the index."""

from collections.abc import Mapping, Sequence
from typing import Any

from factloom.core.deltas import GraphDelta
from factloom.core.settings import Settings
from factloom.query.view import View


def evaluate_write(
    view: View, query: str, params: Mapping[str, Any] | Sequence[str] | None, settings: Settings
) -> GraphDelta:
    """Work out what a statement would do to the graph that the view shows."""
    raise NotImplementedError
