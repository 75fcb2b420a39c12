"""Pairs of entities that may be one thing, and that neither the rules nor a decision has settled."""

from collections.abc import Collection, Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from factloom.core.records import EntityRow, FormRow, grouped
from factloom.graph.decisions import APART, SPLIT, UNSURE, Anchored, anchors_of
from factloom.graph.resolve import are_compatible
from factloom.graph.sampling import key_mark
from factloom.repository.joins import overflows_of, sampled_forms
from factloom.repository.tables import Repository
from factloom.text.names import initials, name_key

_NAMESAKES_COMPARED = 2
_MOST_LONGER_NAMES = 3


class MergeCandidate(NamedTuple):
    """Each form stands for its entity, and the first has the fuller name. `score` ranks look-alikes."""

    first: FormRow
    second: FormRow
    reason: str
    score: float = 0.0

    @property
    def entities(self) -> frozenset[str]:
        return frozenset((self.first.entity, self.second.entity))


def ambiguous_pairs(repo: Repository, entities: Collection[EntityRow]) -> list[MergeCandidate]:
    """Namesakes, and short names beside the longer ones that they may stand for. Much used proper names come first."""
    own = sampled_forms(repo, (key for entity in entities for key in entity.keys))
    keys = {key for form in own for key in (form.key, *form.alias_keys, *form.short_keys)}
    blocks = grouped(sampled_forms(repo, keys), lambda form: form.key)
    aliases = repo.aliases.find(key=blocks)
    owners = {form.id: form for form in sampled_forms(repo, (alias.owner_key for alias in aliases))}
    owners_of_key = grouped(aliases, lambda alias: alias.key)

    candidates = []
    for key, block in sorted(blocks.items()):
        namesakes = _by_entity(block)
        longer = _by_entity(owners[alias.form] for alias in owners_of_key.get(key, ()))
        for at, forms in enumerate(namesakes):
            alike = (other for other in islice(namesakes, at) if _may_be_one_namesake(other, forms))
            larger = islice(alike, _NAMESAKES_COMPARED)
            candidates += [MergeCandidate(other[0], forms[0], "the same name") for other in larger]
            possible = (other for other in longer if _may_be_short_for(forms, other))
            fuller = list(islice(possible, _MOST_LONGER_NAMES + 1))
            if len(fuller) <= _MOST_LONGER_NAMES:
                candidates += [
                    MergeCandidate(other[0], forms[0], "one name may be short for the other") for other in fuller
                ]
    ids = {entity.id for entity in entities}
    wanted = distinct(candidate for candidate in reversed(candidates) if candidate.entities & ids)
    return sorted(
        wanted, key=lambda c: (c.first.name.islower(), -min(c.first.mentions, c.second.mentions), c.second.id)
    )


def unsettled(repo: Repository, candidates: Sequence[MergeCandidate], *, with_unsure: bool) -> list[MergeCandidate]:
    """Without those that a person split, or that a model has judged."""
    keys = {form.key for candidate in candidates for form in (candidate.first, candidate.second)}
    verdicts = [row for row in repo.verdicts.find(first_key=keys) if not (with_unsure and row.action == UNSURE)]
    verdicts += [row for row in repo.decisions.all() if row.action == APART]
    forms = sampled_forms(repo, keys | {row.second_key for row in verdicts})
    # A form that was judged may since have joined an overflow.
    overflowing = {overflow.key_mark for overflow in overflows_of(repo, {form.key for form in forms})}
    places = (a.document for row in verdicts for a in anchors_of(row) if overflowing and key_mark(a.key) in overflowing)
    forms += [form for form in repo.forms.find(document=places) if not form.is_sampled]
    anchored, entity_of = Anchored(forms), {form.id: form.entity for form in forms}
    judged = {frozenset(form.entity for form in anchored.sides(row, entity_of) or ()) for row in verdicts}
    splits = [row for row in repo.decisions.all() if row.action == SPLIT]
    judged |= {
        frozenset((one.entity, other.entity))
        for row in splits
        for one in anchored.forms(row, 0)
        for other in anchored.forms(row, 1)
    }
    return [candidate for candidate in candidates if candidate.entities not in judged]


def distinct(candidates: Iterable[MergeCandidate]) -> list[MergeCandidate]:
    """The first candidate for each pair of entities."""
    return [found[0] for found in grouped(candidates, lambda candidate: candidate.entities).values()]


def _may_be_one_namesake(one: Sequence[FormRow], other: Sequence[FormRow]) -> bool:
    """A document that gives a fact between two namesakes, such as a parent and its subsidiary, has settled it."""
    related_in = {form.document for form in one if form.key in form.neighbours}
    return are_compatible(one, other) and not any(f.document in related_in and f.key in f.neighbours for f in other)


def _may_be_short_for(short: Sequence[FormRow], long: Sequence[FormRow]) -> bool:
    """A word that only happens to spell a name's initials, as "Sam" does for "Science and Media", is no acronym."""
    key = short[0].key
    is_spelt_out = any(name_key(alias) == key for form in long for alias in form.aliases)
    if (
        key in initials(long[0].key)
        and not is_spelt_out
        and not any(form.name[1:] != form.name[1:].lower() for form in short)
    ):
        return False
    return long[0].entity != short[0].entity and are_compatible(long, short)


def _by_entity(forms: Iterable[FormRow]) -> list[list[FormRow]]:
    """The largest first, each with its best-attested form first."""
    ordered = sorted(forms, key=lambda form: (-form.mentions, form.id))
    return sorted(grouped(ordered, lambda form: form.entity).values(), key=lambda found: -len(found))
