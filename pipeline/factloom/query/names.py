"""From a NAME, which may be a name, an alias or an id, to its entity."""

from collections.abc import Collection, Sequence

from factloom.errors import NotFoundError
from factloom.records import EntityRow
from factloom.store.snapshot import Snapshot
from factloom.store.tables import CLAIMS, ENTITIES, FORMS, REDIRECTS
from factloom.text.encoding import one_line
from factloom.text.names import name_key, split_qualifier
from factloom.text.terms import fold

_LISTED = 5
_NEAR_SCORE = 70


def find_entity(snapshot: Snapshot, name: str) -> EntityRow:
    id = name
    while redirects := snapshot.find(REDIRECTS, "id", [id]):
        id = redirects[0].entity
    found = snapshot.find(ENTITIES, "id", [id]) or _narrowed(
        entities_by_key(snapshot, [name_key(name)]).get(name_key(name), []), name
    )
    if len(found) == 1:
        return found[0]
    if found:
        listed = "; ".join(map(_described, found[:_LISTED])) + (
            f"; and {len(found) - _LISTED} more" if found[_LISTED:] else ""
        )
        raise NotFoundError(f"{name!r} could be {len(found)} entities, so give one's id: {listed}")
    near = near_names(snapshot, name)
    remedy = f"did you mean {' or '.join(map(repr, near))}?" if near else "`factloom entities` lists them"
    raise NotFoundError(f"there is no entity named {name!r}; {remedy}")


def entities_by_key(snapshot: Snapshot, keys: Collection[str]) -> dict[str, list[EntityRow]]:
    """The entities that go by each key, the most mentioned first. Short forms count where no name is whole."""
    ids: dict[str, set[str]] = {}
    for form in snapshot.find(FORMS, "key", keys):
        ids.setdefault(form.key, set()).add(form.entity)
    claims = snapshot.find(CLAIMS, "key", set(keys) - ids.keys())
    owners = {form.id: form.entity for form in snapshot.find(FORMS, "key", (claim.owner_key for claim in claims))}
    for claim in claims:
        ids.setdefault(claim.key, set()).add(owners[claim.form])
    rows = snapshot.get(ENTITIES, (id for found in ids.values() for id in found))
    return {
        key: sorted((rows[id] for id in found), key=lambda row: (-row.mentions, row.id)) for key, found in ids.items()
    }


def near_names(snapshot: Snapshot, name: str) -> list[str]:
    from rapidfuzz import fuzz, process

    entities = sorted(snapshot.scan(ENTITIES), key=lambda row: -row.mentions)
    spellings: dict[str, str] = {}
    for entity in entities:
        for spelling in (entity.name, *entity.aliases, *entity.name.split()):
            spellings.setdefault(fold(spelling), entity.name)
    matches = process.extract(fold(name), list(spellings), scorer=fuzz.ratio, limit=3, score_cutoff=_NEAR_SCORE)
    return list(dict.fromkeys(spellings[match[0]] for match in matches))


def _narrowed(entities: Sequence[EntityRow], name: str) -> list[EntityRow]:
    """A qualifier picks among namesakes: an alias with it, or their type, as in "Jordan (place)"."""
    qualifier = fold(split_qualifier(name)[1])
    spelt = fold(one_line(name))
    chosen = [row for row in entities if qualifier and (qualifier == row.type or spelt in map(fold, row.aliases))]
    return chosen or [row for row in entities if fold(row.name) == spelt] or list(entities)


def _described(entity: EntityRow) -> str:
    name = next((alias for alias in entity.aliases if split_qualifier(alias)[1]), entity.name)
    about = ", ".join(filter(None, [entity.type, entity.description[:60], f"mentions: {entity.mentions}"]))
    return f"{entity.id} is {name} [{about}]"
