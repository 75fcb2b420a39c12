"""Joins that both updates and queries need: facts by entity, communities' members, and facts' source text."""

from collections.abc import Collection, Iterable

from factloom.records import CommunityRow, EvidenceRow, FactRow
from factloom.store.snapshot import Snapshot
from factloom.store.tables import COMMUNITIES, FACTS, PASSAGES


def facts_of(snapshot: Snapshot, entities: Collection[str]) -> list[FactRow]:
    as_object = (fact for fact in snapshot.find(FACTS, "object", entities) if not fact.value_type)
    return list(dict.fromkeys([*snapshot.find(FACTS, "subject", entities), *as_object]))


def members_of(snapshot: Snapshot, communities: Iterable[CommunityRow]) -> dict[str, list[str]]:
    members: dict[str, list[str]] = {}
    level = [(community.id, community) for community in communities]
    while level:
        above: dict[str, list[str]] = {}
        for id, community in level:
            members.setdefault(id, []).extend(community.entities)
            if not community.entities:
                above.setdefault(community.id, []).append(id)
        level = [(id, child) for child in snapshot.find(COMMUNITIES, "parent", above) for id in above[child.parent]]
    return members


def with_ancestors(snapshot: Snapshot, ids: Iterable[str]) -> dict[str, CommunityRow]:
    found: dict[str, CommunityRow] = {}
    while level := snapshot.get(COMMUNITIES, ids):
        found |= level
        ids = {community.parent for community in level.values()} - found.keys()
    return found


def source_texts(snapshot: Snapshot, evidence: Collection[EvidenceRow]) -> dict[EvidenceRow, str]:
    passages = snapshot.get(PASSAGES, (row.passage for row in evidence))
    return {row: passages[row.passage].text[row.start : row.end] for row in evidence}
