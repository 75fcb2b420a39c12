"""The graph that a view shows in the `factloom` dialect, kept between queries."""

from collections import Counter
from itertools import islice

from factloom.core.records import FactRow
from factloom.cypher.caching import GraphCache
from factloom.export.flat import END, LABELS, FlatGraph, Row, flatten
from factloom.export.patching import Touched, patched
from factloom.query.view import View
from factloom.text.names import snake_case

NODE_LABELS = ("Entity", "Value", "Document")
FACT, NAMED_IN = "Fact", "NAMED_IN"
# Every column slows every path, so rarer properties are loaded when a query names them.
COMMON_PROPERTIES = 12
_STEPS_REMEMBERED = 32


class Graph:
    """A flat graph with what a query needs to know of its names.

    `mark` is what a process remembers of it, since a reference to the graph itself would keep it in memory. `history`
    has the marks of the graphs that it was patched from, each with what the next patch touched.
    """

    def __init__(self, view: View, flat: FlatGraph, history: list[tuple[object, Touched]]) -> None:
        self.flat, self.mark, self.history = flat, object(), history[-_STEPS_REMEMBERED:]
        self.ontology, self.vocabulary, self.sources = view.ontology, view.vocabulary, view.sources
        self.nodes = dict(zip(NODE_LABELS, (flat.entities, flat.values, flat.documents), strict=True))
        self.sheets = self.nodes | {FACT: flat.facts}
        self.relations = Counter[str](row["relation"] for row in flat.facts.rows)
        self.types = Counter[str](row["type"] for row in flat.entities.rows if row["type"])
        self.further_labels = {label for row in flat.entities.rows for label in row[LABELS]}
        self.properties = {name for sheet in self.sheets.values() for name in sheet.extras}
        self.common_properties = {n for sheet in self.sheets.values() for n in islice(sheet.extras, COMMON_PROPERTIES)}
        self._meanings = {name: self.ontology.canonical_relation(name) for name in self.relations}
        # A mapping and a Cypher write keep the names of their relations, which no other name stands for.
        links = {row["relation"] for row in flat.facts.rows if not has_value(row)}
        self._verbatim = {name for name in links if self._meanings[name][0] != name}

    def meant_by(self, relation: str) -> dict[str, bool]:
        """Return the stored relations that a name in snake case stands for, and whether it reads each backwards."""
        if any(snake_case(name) == relation for name in self._verbatim):
            return {name: False for name in self.relations if snake_case(name) == relation}
        listed, is_inverse = self.ontology.canonical_relation(relation)
        spelt = {name: backwards != is_inverse for name, (same, backwards) in self._meanings.items() if same == listed}
        aligned = {name: backwards for name, backwards in self.vocabulary.readings(relation) if name in self.relations}
        return {name: backwards for name, backwards in (spelt | aligned).items() if name not in self._verbatim}

    def labelled_by(self, label: str) -> tuple[str, ...]:
        """Return the stored types that a label stands for: those that are spelt like it, or else the ontology's."""
        spelt = [name for name in sorted({*self.types, *self.further_labels}) if snake_case(name) == snake_case(label)]
        return tuple(spelt or [self.ontology.canonical_type(label)])

    def touched_since(self, mark: object) -> Touched | None:
        """Return all that differs from an earlier graph, or None if this one was not patched from it."""
        marks = [earlier for earlier, _ in self.history]
        if mark is not self.mark and mark not in marks:
            return None
        steps = [touched for _, touched in self.history[marks.index(mark) :]] if mark in marks else []
        return Touched(*(set[str]().union(*(step[at] for step in steps)) for at in range(len(Touched._fields))))


def has_value(fact: Row) -> bool:
    return bool(fact[END] == fact["id"])


def _load(view: View, facts: list[FactRow] | None = None) -> Graph:
    return Graph(view, flatten(view, facts), [])


def _update(earlier: Graph, view: View, since: int) -> Graph:
    found = patched(earlier.flat, view, since) if view.sources == earlier.sources else None
    return Graph(view, found[0], [*earlier.history, (earlier.mark, found[1])]) if found else _load(view)


graph_of = GraphCache(_load, _update).graph_of
