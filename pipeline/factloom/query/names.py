"""From a NAME, which may be a name, an alias or an id, to its entity."""

from collections.abc import Sequence

from factloom.core.records import EntityRow
from factloom.errors import AmbiguousError, NotFoundError
from factloom.graph.forms import ref_key
from factloom.repository.joins import entities_by_key, sampled_forms
from factloom.repository.tables import Repository
from factloom.text.encoding import one_line
from factloom.text.names import name_key, released_name_key, split_qualifier
from factloom.text.terms import fold

_LISTED = 5
_NEAR_SCORE = 70


def find_entity(repo: Repository, name: str) -> EntityRow:
    if found := entity_by_id(repo, name):
        return found
    named = entities_named(repo, name)
    if len(named) == 1:
        return named[0]
    if named:
        raise ambiguous(name, list(map(described, named)))
    near = near_names(repo, name)
    remedy = f"did you mean {' or '.join(map(repr, near))}?" if near else "`factloom entities` lists them"
    raise NotFoundError(f"there is no entity named {name!r}; {remedy}")


def entity_by_id(repo: Repository, id: str) -> EntityRow | None:
    """The URI of a record is an id too."""
    id = next((form.entity for form in repo.forms.find(document=[id]) if form.ref == id), id)
    for alias in repo.aliases.find(key=[ref_key(id)])[:1]:
        id = next(form.entity for form in sampled_forms(repo, [alias.owner_key]) if form.id == alias.form)
    while redirects := repo.redirects.find(id=[id]):
        id = redirects[0].entity
    return repo.entities.get([id]).get(id)


def entities_named(repo: Repository, name: str) -> list[EntityRow]:
    key = released_name_key(name) if repo.is_format_1 else name_key(name)
    return _narrowed(entities_by_key(repo, [key]).get(key, []), name)


def ambiguous(name: str, candidates: Sequence[str]) -> AmbiguousError:
    more = f"; and {len(candidates) - _LISTED} more" if candidates[_LISTED:] else ""
    listed = "; ".join(candidates[:_LISTED]) + more
    return AmbiguousError(f"{name!r} could be {len(candidates)} entities, so give one's id: {listed}")


def near_names(repo: Repository, name: str) -> list[str]:
    from rapidfuzz import fuzz, process

    entities = sorted(repo.entities.all(), key=lambda row: -row.mentions)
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
    chosen = [row for row in entities if qualifier and (qualifier == fold(row.type) or spelt in map(fold, row.aliases))]
    return chosen or [row for row in entities if fold(row.name) == spelt] or list(entities)


def described(entity: EntityRow) -> str:
    name = next((alias for alias in entity.aliases if split_qualifier(alias)[1]), entity.name)
    about = ", ".join(filter(None, [entity.type, entity.description[:60], f"mentions: {entity.mentions}"]))
    return f"{entity.id} is {name} [{about}]"
