"""Bring a flat graph up to date, by flattening only what later commits touched."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple, TypeVar

from factloom.export.columns import column_types
from factloom.export.flat import END, FlatGraph, Part, Row, Sheet, censuses, flatten_part, may_clash, top_communities
from factloom.query.view import View
from factloom.repository.joins import all_forms

T = TypeVar("T")


class Touched(NamedTuple):
    """The ids whose rows may differ between two flat graphs. A document stands for its NAMED_IN rows too."""

    entities: set[str]
    facts: set[str]
    documents: set[str]


def patched(earlier: FlatGraph, view: View, since: int) -> tuple[FlatGraph, Touched] | None:
    """Return None if the change reaches rows that it did not touch, as when a column must take another type."""
    repo, layout = view.repo, earlier.layout
    facts, documents = repo.facts.changes(since), repo.documents.changes(since)
    gone, come = (_present(pair[side] for pair in facts) for side in (0, 1))
    if any(map(may_clash, [*gone, *come])):
        return None
    lost = censuses(gone, _present(pair.before for pair in documents), layout.details)
    gained = censuses(come, _present(pair.after for pair in documents), layout.details)
    counted = tuple(old + more - less for old, more, less in zip(layout.censuses, gained, lost, strict=True))
    for before, after in zip(layout.censuses, counted, strict=True):
        if not column_types(before).items() <= column_types(after).items():
            return None
    communities = top_communities(view) if repo.communities.changes(since) else layout.communities
    touched = _touched(view, since)
    touched.entities.update(id for fact in [*gone, *come] for id in fact.entities)
    touched.facts.update(fact.id for fact in [*gone, *come])
    if communities is not layout.communities:
        touched.entities.update(id for id, _ in communities.items() ^ layout.communities.items())
    part = _part(earlier, view, touched)
    fresh = flatten_part(view, layout._replace(censuses=counted, communities=communities), part)
    sheets = (earlier.entities, fresh.entities), (earlier.documents, fresh.documents), (earlier.facts, fresh.facts)
    for (old, new), census in zip(sheets, counted, strict=True):
        # Two properties of one entity that share a column are numbered, which no census of single values shows.
        if not old.extras.keys() | new.extras.keys() <= column_types(census).keys():
            return None
    merged = FlatGraph(
        _merged(earlier.entities, fresh.entities, lambda row: row["id"] in touched.entities),
        _merged(earlier.values, fresh.values, lambda row: row["id"] in touched.facts),
        _merged(earlier.documents, fresh.documents, lambda row: row["id"] in touched.documents),
        _merged(earlier.facts, fresh.facts, lambda row: row["id"] in touched.facts),
        _merged(earlier.named_in, fresh.named_in, lambda row: row[END] in touched.documents),
        fresh.layout,
    )
    return merged, touched


def _present(rows: Iterable[T | None]) -> list[T]:
    return [row for row in rows if row is not None]


def _touched(view: View, since: int) -> Touched:
    """A fact's row also quotes its evidence, and its statement names its entities."""
    repo, entities = view.repo, view.repo.entities.changes(since)
    renamed = [old.id for old, new in entities if old and new and old.name != new.name]
    documents = {row.id for pair in repo.documents.changes(since) for row in pair if row}
    evidence = [
        *(row for pair in repo.evidence.changes(since) for row in pair if row),
        *repo.evidence.find(document=documents),
    ]
    return Touched(
        {row.id for pair in entities for row in pair if row},
        {row.fact for row in evidence} | {fact.id for fact in view.facts_of(renamed)},
        documents | {form.document for pair in repo.forms.changes(since) for form in pair if form},
    )


def _part(earlier: FlatGraph, view: View, touched: Touched) -> Part:
    repo, was_there = view.repo, {row["id"] for row in earlier.entities.rows}
    entities = view.keep_entities(list(repo.entities.get(touched.entities).values()))
    present = (was_there - touched.entities) | {row.id for row in entities}
    if view.at:
        # An entity comes and goes with its facts, and takes its NAMED_IN rows along.
        keys: Collection[str] = {key for row in repo.entities.get(present ^ was_there).values() for key in row.keys}
        touched.documents.update(form.document for form in all_forms(repo, keys))
    return Part(
        entities=entities,
        degrees=view.degrees(touched.entities),
        own_facts=view.keep_facts(repo.facts.find(subject=touched.entities)),
        facts=view.keep_facts(repo.facts.get(touched.facts).values()),
        documents=list(repo.documents.get(touched.documents).values()),
        forms=[form for form in repo.forms.find(document=touched.documents) if form.entity in present],
    )


def _merged(old: Sheet, new: Sheet, is_touched: Callable[[Row], bool]) -> Sheet:
    lost = Counter(name for row in old.rows if is_touched(row) for name in row if name in old.extras)
    uses = Counter(old.uses) + Counter(new.uses) - lost
    extras = {name: new.extras[name] for name in sorted(new.extras, key=lambda name: (-uses[name], name))}
    return new._replace(rows=[*(row for row in old.rows if not is_touched(row)), *new.rows], extras=extras, uses=uses)
