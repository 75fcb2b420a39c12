"""Keep communities current: locally and with stable ids, until enough has changed to start afresh."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from math import log

from factloom.core.records import CommunityRow, MemberRow, mint_id
from factloom.graph.cluster import (
    LARGEST_LEAF,
    Cluster,
    cluster,
    components,
    edges_between,
    edges_of,
    ends_of,
    match_by_overlap,
    place,
)
from factloom.repository.joins import facts_of, members_of, with_ancestors
from factloom.repository.tables import Draft

_CHURN = "churn"
_FACTS_OF_A_LARGE_GRAPH = 200_000


def update_communities(draft: Draft, since: int, recluster_share: float | None) -> None:
    """Follow the facts' changes since a commit. With a share of 0, Leiden runs afresh in any case."""
    churn = draft.progress.recall(_CHURN, {"clustered": 0, "changed": 0})
    if not churn["clustered"]:
        # Every fact is news, and there may be too many to hold.
        if (clustered := _recluster(draft, set())) or recluster_share == 0:
            draft.progress.remember(_CHURN, {"clustered": clustered, "changed": 0})
        return
    moved = [ends for old, new in draft.facts.changes(since) if (ends := (ends_of(old), ends_of(new)))[0] != ends[1]]
    churn["changed"] += len(moved)
    is_due = recluster_share is not None and churn["changed"] >= recluster_share * churn["clustered"]
    touched = {entity for old, new in moved for entity in (*old, *new)}
    if recluster_share == 0 or (moved and is_due):
        churn = {"clustered": _recluster(draft, touched), "changed": 0}
    elif moved:
        _adjust(draft, touched, {entity for old, _ in moved for entity in old})
    else:
        return
    draft.progress.remember(_CHURN, churn)


def _change(before: Collection[str], after: Collection[str], touched: set[str]) -> int:
    """How many of a community's entities came, went, or gained or lost a fact."""
    return len(set(before).symmetric_difference(after) | touched.intersection(after))


def _recluster(draft: Draft, touched: set[str]) -> int:
    top, count = _clusters(draft)
    old = {row.id: row for row in draft.communities.all()}
    earlier = members_of(draft, old.values())
    clusters = list(_descendants(top))
    ids = match_by_overlap(clusters, earlier)
    drift = {id: old[id].drift + _change(earlier[id], found.entities, touched) for found, id in ids.items()}
    rows = [row._replace(drift=drift.get(row.id, 0)) for row in _rows(top, "", 0, ids, draft.commit)]
    draft.communities.replace(old.values(), rows)
    draft.members.replace(draft.members.all(), _members(rows))
    return count


def _clusters(draft: Draft) -> tuple[list[Cluster], int]:
    """The top communities of the whole graph, and how many facts they rest on."""
    ids: dict[str, str] = {}
    # Each id is kept once, however many facts have it.
    ends = list(filter(None, draft.facts.each(lambda fact: tuple(ids.setdefault(id, id) for id in ends_of(fact)))))
    if len(ends) > _FACTS_OF_A_LARGE_GRAPH:
        # Clustering it takes much memory, and needs none of what an ingest has cached.
        draft.snapshot.files.release()
    return cluster(set(chain.from_iterable(ends)), edges_between(ends)) if ends else [], len(ends)


def _adjust(draft: Draft, touched: set[str], weakened: set[str]) -> None:
    """New entities join the leaf that they have most links to, and those with no fact left leave theirs.

    The `weakened` have lost a fact.
    """
    connected = draft.degrees.get(touched).keys()
    leaf_of = {entity: row.leaf for entity, row in draft.members.get(touched).items()}
    newcomers = connected - leaf_of.keys()
    edges = edges_of(facts_of(draft, newcomers))
    leaf_of |= {entity: row.leaf for entity, row in draft.members.get(end for pair in edges for end in pair).items()}
    placed = place(newcomers, edges, leaf_of)

    leaves = {leaf_of[entity] for entity in touched if entity in leaf_of} | set(placed.values())
    old = with_ancestors(draft, leaves)
    entities = {leaf: set(old[leaf].entities) - touched.difference(connected) for leaf in leaves}
    for entity, leaf in placed.items():
        entities[leaf].add(entity)

    new = dict(old)
    doubtful = {leaf for leaf in leaves if _may_need_splitting(old[leaf], entities[leaf], weakened)}
    inner = edges_of(draft.facts.find(subject=(entity for leaf in doubtful for entity in entities[leaf])))
    for leaf in sorted(leaves):
        before, id = old[leaf].entities, leaf
        growth, change = len(entities[leaf]) - len(before), _change(before, entities[leaf], touched)
        while id:
            row = new[id]
            new[id], id = row._replace(size=row.size + growth, drift=row.drift + change), row.parent
        new[leaf] = new[leaf]._replace(entities=tuple(sorted(entities[leaf])))
        if leaf in doubtful:
            new |= {row.id: row for row in _reshaped(new[leaf], entities[leaf], inner, draft.commit)}
    islands = _rows(cluster(newcomers - placed.keys(), edges), "", 0, {}, draft.commit)
    rows = [*(row for row in new.values() if row.size), *islands]
    draft.communities.replace(old.values(), rows)
    draft.members.replace(_members(old.values(), besides=rows), _members(rows, besides=old.values()))


def _may_need_splitting(leaf: CommunityRow, entities: Collection[str], weakened: set[str]) -> bool:
    """Leiden cannot split the star around a hub, so it tries again only each time that one has grown by a tenth."""
    steps = [int(log(max(size, LARGEST_LEAF) / (LARGEST_LEAF + 0.5), 1.1) + 1) for size in (leaf.size, len(entities))]
    return steps[1] > steps[0] or not weakened.isdisjoint(leaf.entities)


def _reshaped(
    leaf: CommunityRow, entities: Collection[str], edges: Mapping[tuple[str, str], int], commit: int
) -> list[CommunityRow]:
    """A leaf that fell apart keeps its largest part, and the others become its siblings. A large one is split."""
    parts = [Cluster(part) for part in components(entities, edges)]
    if not parts:
        return [leaf._replace(entities=())]
    for part in parts:
        if len(part.entities) > LARGEST_LEAF and len(children := cluster(set(part.entities), edges)) > 1:
            part.children = children
    first, *others = _rows(parts, leaf.parent, leaf.level, {parts[0]: leaf.id}, commit)
    return [first._replace(drift=leaf.drift + leaf.size - first.size), *others]


def _rows(
    clusters: Sequence[Cluster], parent: str, level: int, ids: Mapping[Cluster, str], commit: int
) -> Iterator[CommunityRow]:
    for found in clusters:
        id = ids.get(found) or mint_id("c", f"{level} {found.entities[0]}", commit)
        yield CommunityRow(id, level, parent, len(found.entities), () if found.children else tuple(found.entities))
        yield from _rows(found.children, id, level + 1, ids, commit)


def _descendants(clusters: Sequence[Cluster]) -> Iterator[Cluster]:
    for found in clusters:
        yield found
        yield from _descendants(found.children)


def _members(rows: Iterable[CommunityRow], besides: Iterable[CommunityRow] = ()) -> list[MemberRow]:
    """Without those that the other rows have in the same leaf, since a hub's leaf may have thousands."""
    same = {row.id: row.entities for row in besides}
    return [MemberRow(entity, row.id) for row in rows for entity in set(row.entities).difference(same.get(row.id, ()))]
