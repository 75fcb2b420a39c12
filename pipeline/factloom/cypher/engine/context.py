"""What the parts of one statement are compiled against: the graph, the parameters and the variables in scope."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import Any, NamedTuple

from factloom.core.records import EntityRow, FactRow
from factloom.cypher.engine.graph import NODE_DETAILS, Graph, in_snake_case
from factloom.cypher.limits import warn
from factloom.cypher.syntax import tree as t
from factloom.cypher.values import instants
from factloom.cypher.values.comparing import INSTANTS, wrong_kind
from factloom.cypher.values.durations import Duration
from factloom.cypher.values.elements import Element, Node, Relationship
from factloom.graph.profiles import profile_of
from factloom.query.present import present_facts, status_now
from factloom.query.view import View
from factloom.repository.joins import content_of
from factloom.results import Fact

Row = dict[str, Any]
Evaluate = Callable[[Row], Any]
# A compiled clause. It takes the rows so far, and the row that its query started from.
Step = Callable[[Iterable[Row], Row], Iterable[Row]]

_BOUNDS = ("valid_from", "valid_to")
_OF_THE_ROW = ("id", "relation", "kind", *_BOUNDS, "first_stated", "last_stated")
_OF_THE_EVIDENCE: dict[str, Callable[[Fact], Any]] = {
    "statement": lambda fact: fact.statement,
    "evidence": lambda fact: fact.evidence[-1].text if fact.evidence else None,
    "documents": lambda fact: list(dict.fromkeys(span.document for span in fact.evidence)),
    "inferred": lambda fact: list(fact.inferred),
    "end_is_limit": lambda fact: fact.end_is_limit,
}
FACT_DETAILS = (*_OF_THE_ROW, "status", *_OF_THE_EVIDENCE)
# This is read from the store when it is asked for, and so is in no index.
CONTENT = "_content"


class Plan(NamedTuple):
    """A compiled query. `columns` is None if it has no RETURN."""

    run: Callable[[Row], Iterable[Row]]
    columns: list[str] | None


@dataclass
class Context:
    """One statement's graph and parameters. `plan` compiles a subquery.

    In a statement that `writes`, a name is never read as a synonym, which could change facts that were not meant.
    """

    view: View
    graph: Graph
    parameters: Mapping[str, Any]
    writes: bool
    plan: Callable[[t.Query, "Scope"], Plan]
    _presented: dict[str, Fact] = field(default_factory=dict)
    _checked_keys: set[str] = field(default_factory=lambda: {*NODE_DETAILS, *FACT_DETAILS, "content", "name"})

    def property_of(self, subject: Any, key: str) -> Any:
        kind = type(subject)
        if kind is Node or kind is Relationship:
            value = self.graph.contents[subject].value(key)
            return self._detail(subject, key) if value is None else value
        if subject is None or kind is dict:
            return None if subject is None else subject.get(key)
        if kind in INSTANTS:
            return instants.component(subject, key)
        if kind is Duration:
            return subject.component(key)
        raise wrong_kind(f"the property .{key}", "a node, a relationship, a map or a temporal value", subject)

    def properties_of(self, subject: Any, user: str) -> dict[str, Any]:
        if isinstance(subject, Node | Relationship):
            return dict(self.graph.contents[subject].properties)
        if not isinstance(subject, dict):
            raise wrong_kind(user, "a node, a relationship or a map", subject)
        return subject

    def stored_labels(self, label: str) -> Collection[str] | None:
        """Return the stored labels that a label matches, or None if it matches every node."""
        spellings, known = dict.fromkeys((label, in_snake_case(label))), self.graph.labelled.sets
        if not self.writes and spellings.keys().isdisjoint(known):
            if label == "Entity":
                return None
            listed = self.view.ontology.canonical_type(label)
            warn(f"no node has the label {label!r}; {_nearest(listed if listed in known else label, known)}")
        return spellings

    def stored_types(self, name: str) -> dict[str, bool]:
        """Return the stored types that a type matches, each with whether it is read backwards."""
        spellings, known = dict.fromkeys((name, in_snake_case(name)), False), self.graph.typed.sets
        if self.writes or not spellings.keys().isdisjoint(known):
            return spellings
        meant = {stored: is_inverse for stored, is_inverse in self.view.vocabulary.readings(name) if stored in known}
        readings = " and ".join(
            f"{stored!r}{' backwards' * is_inverse}" for stored, is_inverse in sorted(meant.items())
        )
        warn(
            f"no relationship has the type {name!r}; {f'it was read as {readings}' if meant else _nearest(name, known)}"
        )
        return meant

    def check_key(self, key: str) -> None:
        """A property that nothing has is null, as in Neo4j, but it may be a slip."""
        if self.writes or (name := key.removeprefix("_")) in self._checked_keys:
            return
        self._checked_keys.add(name)
        contents = self.graph.contents.values()
        if not any(key in content.properties for content in contents):
            known = set[str]().union(*(content.properties for content in contents))
            warn(f"nothing has the property {key!r}; {_nearest(key, known)}")

    def _detail(self, element: Element, key: str) -> Any:
        self.check_key(key)
        content, name = self.graph.contents[element], key.removeprefix("_")
        row = content.row
        if isinstance(row, EntityRow) and key == CONTENT:
            return content_of(self.view.repo, profile_of(row.profile))
        if not isinstance(row, FactRow) or not (content.is_plain or key != name or key in _BOUNDS):
            return None
        if name in _OF_THE_EVIDENCE:
            if row.id not in self._presented:
                self._presented[row.id] = present_facts(self.view, [row])[0]
            return _OF_THE_EVIDENCE[name](self._presented[row.id])
        return status_now(row) if name == "status" else getattr(row, name) if name in _OF_THE_ROW else None


def _nearest(word: str, known: Iterable[str]) -> str:
    by_spelling = {in_snake_case(name): name for name in sorted(known)}
    near = get_close_matches(in_snake_case(word), by_spelling, n=1)
    return f"did you mean {by_spelling[near[0]]!r}?" if near else "the schema lists those that there are"


@dataclass(frozen=True)
class Scope:
    """The variables that an expression can see.

    `computed` has the expressions that a projection has worked out already, with their keys in the row. `imported`
    variables stay in scope whatever a WITH lists.
    """

    context: Context
    names: frozenset[str] = frozenset()
    computed: Mapping[t.Expression, str] = field(default_factory=dict)
    imported: frozenset[str] = frozenset()

    def binding(self, *names: str) -> "Scope":
        computed = {part: key for part, key in self.computed.items() if part.variables().isdisjoint(names)}
        return replace(self, names=self.names.union(names), computed=computed)
