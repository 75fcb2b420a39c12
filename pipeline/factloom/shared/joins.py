"""Joins that both updates and queries need: entities by name, their facts, communities' members, and texts."""

from collections.abc import Collection, Iterable

from factloom.graph.crowds import key_mark
from factloom.graph.profiles import Profile
from factloom.records import CommunityRow, CrowdRow, EntityRow, EvidenceRow, FactRow, FormRow
from factloom.store.snapshot import Snapshot
from factloom.store.tables import CLAIMS, COMMUNITIES, CROWDS, ENTITIES, FACTS, FORMS, PASSAGES, TEXTS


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


def content_of(snapshot: Snapshot, profile: Profile) -> str | None:
    document, start = profile.content or ("", 0)
    return next((row.text[start:] for row in snapshot.find(TEXTS, "document", [document])), "") or None


def entities_by_key(snapshot: Snapshot, keys: Collection[str]) -> dict[str, list[EntityRow]]:
    """The entities that go by each key, the most mentioned first. Short forms count where no name is whole."""
    ids: dict[str, set[str]] = {}
    for form in leading_forms(snapshot, keys):
        ids.setdefault(form.key, set()).add(form.entity)
    claims = snapshot.find(CLAIMS, "key", set(keys) - ids.keys())
    owners = {form.id: form.entity for form in leading_forms(snapshot, (claim.owner_key for claim in claims))}
    for claim in claims:
        ids.setdefault(claim.key, set()).add(owners[claim.form])
    rows = snapshot.get(ENTITIES, (id for found in ids.values() for id in found))
    return {
        key: sorted((rows[id] for id in found), key=lambda row: (-row.mentions, row.id)) for key, found in ids.items()
    }


def leading_forms(snapshot: Snapshot, keys: Iterable[str]) -> list[FormRow]:
    """The forms with these keys, less the crowds of a widely used name. Each entity of such a key is among them."""
    return snapshot.find(FORMS, "filed_under", keys)


def crowds_of(snapshot: Snapshot, keys: Iterable[str]) -> list[CrowdRow]:
    return snapshot.find(CROWDS, "key_mark", map(key_mark, keys))


def all_forms(snapshot: Snapshot, keys: Collection[str]) -> list[FormRow]:
    return snapshot.find(FORMS, "filed_under", [*keys, *(crowd.id for crowd in crowds_of(snapshot, keys))])
