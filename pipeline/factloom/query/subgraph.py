"""A part of the graph that is small enough to draw."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from heapq import heappop, heappush
from itertools import chain, zip_longest

from factloom.core.periods import period_of
from factloom.core.records import EntityRow, FactRow
from factloom.errors import NotFoundError, UsageError
from factloom.graph.cluster import degrees_in
from factloom.query.names import find_entity
from factloom.query.present import status_now
from factloom.query.view import View
from factloom.repository.joins import members_of, with_ancestors
from factloom.results import Edge, Node, SubgraphResult

_LINKED_WEIGHT = 6


def subgraph(view: View, names: Sequence[str], community: str | None, limit: int) -> SubgraphResult:
    """At most `limit` entities, and every fact between two of them."""
    if limit < 1:
        raise UsageError(f"a limit of {limit} leaves nothing to draw; give 1 or more")
    if names and community is not None:
        raise UsageError("names and a community both choose what to draw; give one of them")
    if names:
        rows, facts, truncated = _around(view, names, limit)
    else:
        if community is None:
            rows, facts = view.repo.entities.all(), view.keep_facts(view.repo.facts.all())
        else:
            rows = _members(view, community)
            facts = view.facts_of([row.id for row in rows])
        rows = view.keep_entities(rows)
        truncated = len(rows) > limit
        rows = best_connected(rows, facts, limit)
    ids = {row.id for row in rows}
    edges = [_edge(view, fact) for fact in facts if not fact.value_type and ids.issuperset(fact.entities)]
    dates = {date for edge in edges for date in (edge.valid_from, edge.valid_to) if date}
    return SubgraphResult(
        nodes=_nodes(view, rows, degrees_in(facts)),
        edges=sorted(edges, key=lambda edge: edge.id),
        earliest=min(dates, key=period_of, default=None),
        latest=max(dates, key=lambda date: period_of(date).stop, default=None),
        truncated=truncated,
        warnings=view.warnings,
    )


def best_connected(rows: Collection[EntityRow], facts: Collection[FactRow], limit: int) -> list[EntityRow]:
    """Those with the most neighbours, in order. A link to one already chosen counts too, so they hang together."""
    by_id = {row.id: row for row in rows}
    links, degrees = _links(fact for fact in facts if all(id in by_id for id in fact.entities)), degrees_in(facts)

    def rank(id: str, weight: int) -> tuple[int, int, int, str, str]:
        return -weight * len(links.get(id, ())), -degrees[id], -by_id[id].mentions, by_id[id].name, id

    waiting = sorted(rank(id, 1) for id in by_id)
    chosen: dict[str, EntityRow] = {}
    while waiting and len(chosen) < limit:
        if (id := heappop(waiting)[-1]) not in chosen:
            chosen[id] = by_id[id]
            for other in links.get(id, ()):
                heappush(waiting, rank(other, _LINKED_WEIGHT))
    return list(chosen.values())


def _nodes(view: View, rows: Sequence[EntityRow], degrees: Counter[str]) -> list[Node]:
    leaves = {id: member.leaf for id, member in view.repo.members.get(row.id for row in rows).items()}
    communities = with_ancestors(view.repo, leaves.values())

    def lineage(id: str) -> list[str]:
        return [*lineage(communities[id].parent), id] if id in communities else []

    return [
        Node(
            id=row.id,
            name=row.name,
            type=row.type or None,
            degree=degrees[row.id],
            communities=lineage(leaves.get(row.id, "")),
        )
        for row in rows
    ]


def _around(view: View, names: Sequence[str], limit: int) -> tuple[list[EntityRow], list[FactRow], bool]:
    """The named entities take turns to bring a neighbour, so that one hub does not fill the drawing."""
    by_id = view.repo.entities.get(names)
    named = list(dict.fromkeys(by_id.get(name) or find_entity(view.repo, name) for name in names))
    ids = [row.id for row in named]
    facts = view.facts_of(ids[:limit])
    links = _links(facts)
    others = links.keys() - set(ids)
    truncated = len(ids) + len(others) > limit
    if len(ids) >= limit:
        return named[:limit], facts, truncated
    rows = view.repo.entities.get(others)
    queues = [
        sorted(links[id].keys() & others, key=lambda other: (-links[id][other], -rows[other].mentions, other))
        for id in ids
    ]
    added = list(dict.fromkeys(filter(None, chain.from_iterable(zip_longest(*queues)))))[: limit - len(ids)]
    return [*named, *(rows[id] for id in added)], list({*facts, *view.facts_of(added)}), truncated


def _members(view: View, community: str) -> list[EntityRow]:
    found = view.repo.communities.find(id=[community])
    if not found:
        raise NotFoundError(f"there is no community {community!r}; `factloom communities` lists the ids")
    return view.repo.entities.find(id=members_of(view.repo, found)[community])


def _links(facts: Iterable[FactRow]) -> Mapping[str, Counter[str]]:
    """For each entity, how many facts join it to each neighbour."""
    links: dict[str, Counter[str]] = defaultdict(Counter)
    for fact in facts:
        if not fact.value_type and fact.subject != fact.object:
            links[fact.subject][fact.object] += 1
            links[fact.object][fact.subject] += 1
    return links


def _edge(view: View, fact: FactRow) -> Edge:
    inverse = view.inverse_name(fact.relation)
    subject, target = (fact.object, fact.subject) if inverse else (fact.subject, fact.object)
    return Edge.model_validate(
        fact._asdict()
        | {
            "subject_id": subject,
            "relation": inverse or fact.relation,
            "object_id": target,
            "status": status_now(fact),
        }
    )
