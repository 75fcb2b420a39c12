"""What a model needs to know to write a query in the `neo4j` dialect."""

from collections import Counter
from collections.abc import Collection, Mapping
from itertools import islice

from factloom.cypher.engine.graph import Graph
from factloom.cypher.engine.loading import graph_of
from factloom.cypher.engine.procedures import connections, survey
from factloom.cypher.spelling import as_name, as_string
from factloom.cypher.values.elements import Element
from factloom.query.view import View
from factloom.results import SchemaResult

_LABELS_SHOWN = 30
_TYPES_SHOWN = 40
_PATTERNS_SHOWN = 60
_PROPERTIES_SHOWN = 25
_LONGEST_EXAMPLE = 30

_TEXT = """\
Cypher as in Neo4j 5, without APOC. Each property is shown with its type and one of its values.

Nodes
{nodes}
Relationships
{relationships}
Patterns
{patterns}

Notes
- Facts that have ended are left out, unless the `at` filter names a time at which they held.
- r.valid_from and r.valid_to are text, such as '2024' or '2024-03-05', and null if unknown.
- r._statement says a relationship in a sentence, r._evidence quotes its source, and n._aliases lists other names.
- Strings match exactly. Try toLower(n.name) CONTAINS 'x'. Convert a STRING with toFloat() or date() to compute with it.

Examples
{examples}"""


def schema(view: View) -> SchemaResult:
    graph = graph_of(view)
    labels, types = _commonest(graph.labelled.sets, _LABELS_SHOWN), _commonest(graph.typed.sets, _TYPES_SHOWN)
    nodes = {label: _properties(graph, graph.labelled[label]) for label in labels}
    relationships = {type: _properties(graph, graph.typed[type]) for type in types}
    links = connections(graph)
    patterns = sorted(links, key=lambda link: (-links[link], link))
    examples = _examples(graph, patterns)
    text = _TEXT.format(
        nodes=_lines(
            [_line(graph, "({})", label, graph.labelled[label], nodes) for label in labels], graph.labelled.sets
        ),
        relationships=_lines(
            [_line(graph, "[{}]", type, graph.typed[type], relationships) for type in types], graph.typed.sets
        ),
        patterns=_lines([_pattern(*pattern) for pattern in patterns[:_PATTERNS_SHOWN]], patterns),
        examples=_lines(examples, examples),
    )
    return SchemaResult(
        text=text,
        nodes=nodes,
        relationships=relationships,
        entity_types=labels,
        relations=types,
        examples=examples,
        warnings=view.warnings,
    )


def _commonest(groups: Mapping[str, Collection[Element]], most: int) -> dict[str, int]:
    return dict(Counter({name: len(groups[name]) for name in sorted(groups)}).most_common(most))


def _properties(graph: Graph, elements: Collection[Element]) -> dict[str, str]:
    found = survey(graph.contents[element] for element in elements)
    return {key: " | ".join(usage.kinds).upper() for key, usage in islice(found.items(), _PROPERTIES_SHOWN)}


def _line(
    graph: Graph, brackets: str, name: str, elements: Collection[Element], kinds: Mapping[str, Mapping[str, str]]
) -> str:
    def described(key: str, kind: str) -> str:
        value = next(properties[key] for e in elements if key in (properties := graph.contents[e].properties))
        shown = str(value) if len(str(value)) <= _LONGEST_EXAMPLE else str(value)[:_LONGEST_EXAMPLE] + "…"
        return f"{as_name(key)} {kind} {as_string(shown) if isinstance(value, str) else shown}"

    properties = ", ".join(described(key, kind) for key, kind in kinds[name].items())
    return f"{brackets.format(_label(name))} {len(elements):,}{': ' * bool(properties)}{' '.join(properties.split())}"


def _lines(shown: list[str], everything: Collection[object]) -> str:
    more = [f"and {len(everything) - len(shown):,} rarer ones"] if len(everything) > len(shown) else []
    return "\n".join(f"  {line}" for line in [*shown, *more] or ["none"])


def _label(name: str) -> str:
    return f":{as_name(name)}" if name else ""


def _pattern(start: str, type: str, end: str, variables: str = "   ") -> str:
    a, r, b = (variable.strip() + _label(name) for variable, name in zip(variables, (start, type, end), strict=True))
    return f"({a})-[{r}]->({b})"


def _examples(graph: Graph, patterns: list[tuple[str, str, str]]) -> list[str]:
    """They use the graph's own names, so that they return rows."""
    examples = ["MATCH (n) RETURN labels(n) AS labels, count(*) AS nodes ORDER BY nodes DESC"]
    for pattern in (_pattern(*pattern, "arb") for pattern in patterns[:1]):
        examples.append(f"MATCH {pattern} RETURN a, r.valid_from, b LIMIT 5")
        examples.append(f"MATCH {pattern} RETURN b, count(a) AS total ORDER BY total DESC LIMIT 5")
    return examples
