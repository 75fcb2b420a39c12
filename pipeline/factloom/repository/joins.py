"""Joins that both updates and queries need: entities by name, their facts, communities' members, and texts."""

from collections.abc import Collection, Iterable

from factloom.core.records import CommunityRow, EntityRow, EvidenceRow, FactRow, FormRow, OverflowRow
from factloom.graph.profiles import Profile
from factloom.graph.sampling import key_mark
from factloom.store.snapshot import Snapshot
from factloom.store.tables import ALIASES, COMMUNITIES, ENTITIES, FACTS, FORMS, OVERFLOWS, PASSAGES, TEXTS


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
    for form in sampled_forms(snapshot, keys):
        ids.setdefault(form.key, set()).add(form.entity)
    aliases = snapshot.find(ALIASES, "key", set(keys) - ids.keys())
    owners = {form.id: form.entity for form in sampled_forms(snapshot, (alias.owner_key for alias in aliases))}
    for alias in aliases:
        ids.setdefault(alias.key, set()).add(owners[alias.form])
    rows = snapshot.get(ENTITIES, (id for found in ids.values() for id in found))
    return {
        key: sorted((rows[id] for id in found), key=lambda row: (-row.mentions, row.id)) for key, found in ids.items()
    }


def sampled_forms(snapshot: Snapshot, keys: Iterable[str]) -> list[FormRow]:
    """The forms with these keys, less the overflows of a widely used name. Each entity of such a key is among them."""
    return snapshot.find(FORMS, "filed_under", keys)


def overflows_of(snapshot: Snapshot, keys: Iterable[str]) -> list[OverflowRow]:
    return snapshot.find(OVERFLOWS, "key_mark", map(key_mark, keys))


def all_forms(snapshot: Snapshot, keys: Collection[str]) -> list[FormRow]:
    return snapshot.find(FORMS, "filed_under", [*keys, *(overflow.id for overflow in overflows_of(snapshot, keys))])
