"""Joins that updates and queries both need: entities by name and by anchor, their facts, members and texts."""

from collections import Counter
from collections.abc import Collection, Iterable
from math import inf

from factloom.core.records import CommunityRow, EntityRow, EvidenceRow, FactRow, FormRow, OverflowRow
from factloom.extract.findings import Name
from factloom.graph.forms import QUALIFIER
from factloom.graph.profiles import Profile
from factloom.graph.sampling import key_mark
from factloom.repository.tables import Repository
from factloom.text.names import is_keyed, name_key


def facts_of(repo: Repository, entities: Collection[str]) -> list[FactRow]:
    as_object = (fact for fact in repo.facts.find(object=entities) if not fact.value_type)
    return list(dict.fromkeys([*repo.facts.find(subject=entities), *as_object]))


def members_of(repo: Repository, communities: Iterable[CommunityRow]) -> dict[str, list[str]]:
    members: dict[str, list[str]] = {}
    level = [(community.id, community) for community in communities]
    while level:
        above: dict[str, list[str]] = {}
        for id, community in level:
            members.setdefault(id, []).extend(community.entities)
            if not community.entities:
                above.setdefault(community.id, []).append(id)
        level = [(id, child) for child in repo.communities.find(parent=above) for id in above[child.parent]]
    return members


def with_ancestors(repo: Repository, ids: Iterable[str]) -> dict[str, CommunityRow]:
    found: dict[str, CommunityRow] = {}
    while level := repo.communities.get(ids):
        found |= level
        ids = {community.parent for community in level.values()} - found.keys()
    return found


def source_texts(repo: Repository, evidence: Collection[EvidenceRow]) -> dict[EvidenceRow, str]:
    passages = repo.passages.get(row.passage for row in evidence)
    return {row: passages[row.passage].text[row.start : row.end] for row in evidence}


def content_of(repo: Repository, profile: Profile) -> str | None:
    document, start, *end = profile.content or ("", 0)
    return next((row.text[start : end[0] if end else None] for row in repo.texts.find(document=[document])), "") or None


def entities_by_key(repo: Repository, keys: Collection[str], most_sharing: float = inf) -> dict[str, list[EntityRow]]:
    """The entities that go by each key, the most mentioned first.

    Short forms count where no name is whole, unless more than `most_sharing` names have the same one.
    """
    ids: dict[str, set[str]] = {}
    for form in sampled_forms(repo, keys):
        ids.setdefault(form.key, set()).add(form.entity)
    aliases = [a for a in repo.aliases.find(key=keys) if a.key not in ids or (a.is_alias and is_keyed(a.owner_key))]
    sharing = Counter(key for key, _ in {(alias.key, alias.owner_key) for alias in aliases})
    aliases = [alias for alias in aliases if sharing[alias.key] <= most_sharing]
    owners = {form.id: form.entity for form in sampled_forms(repo, (alias.owner_key for alias in aliases))}
    for alias in aliases:
        ids.setdefault(alias.key, set()).add(owners[alias.form])
    rows = repo.entities.get(id for found in ids.values() for id in found)
    return {
        key: sorted((rows[id] for id in found), key=lambda row: (-row.mentions, row.id)) for key, found in ids.items()
    }


def sampled_forms(repo: Repository, keys: Iterable[str]) -> list[FormRow]:
    """The forms with these keys, less the overflows of a widely used name. Each entity of such a key is among them."""
    return repo.forms.find(filed_under=keys)


def overflows_of(repo: Repository, keys: Iterable[str]) -> list[OverflowRow]:
    return repo.overflows.find(key_mark=map(key_mark, keys))


def all_forms(repo: Repository, keys: Collection[str]) -> list[FormRow]:
    return repo.forms.find(filed_under=[*keys, *(overflow.id for overflow in overflows_of(repo, keys))])


def anchor_of(repo: Repository, entity: EntityRow, besides: Collection[str] = ()) -> tuple[Name, str]:
    """The name to store and its anchor. That is empty if only the documents `besides` name the entity."""
    if is_keyed(entity.keys[0]):
        keyed = min(sampled_forms(repo, entity.keys[:1]), key=lambda form: form.id)
        return Name(keyed.covers[0].rpartition("\t")[0], keyed.type), keyed.place
    key = name_key(entity.name)
    namesakes = sampled_forms(repo, [key] if key in entity.keys else entity.keys)
    forms = (form for form in namesakes if form.entity == entity.id)
    form = min(forms, key=lambda form: (form.document in besides, not form.ref, bool(form.anchor), form.id))
    # Writes whose place is gone share its anchor, unless a split has parted them.
    is_shared = all(other.entity == entity.id for other in namesakes if form.anchor in (other.anchor, other.place))
    anchor = form.anchor if form.anchor and is_shared else form.place
    return Name(_spelling(form), form.kind), "" if form.document in besides else anchor


def _spelling(form: FormRow) -> str:
    """With its qualifier, which keeps it from its namesakes if the anchor's document goes."""
    names = [form.name, *(cover.partition("\t")[0] for cover in form.covers)]
    name = next((name for name in names if name_key(name) == form.key), form.name)
    qualifiers = (value for mark in form.marks for topic, _, value in [mark.partition("=")] if topic == QUALIFIER)
    return name + next((f" ({value})" for value in qualifiers if name == form.name), "")
