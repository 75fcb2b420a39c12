"""Pairs of entities that may be one thing, and that neither the rules nor a decision has settled."""

from collections.abc import Collection, Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from factloom.core.records import EntityRow, FormRow, cover, grouped
from factloom.graph.decisions import APART, SPLIT, UNSURE, Anchored, anchors_of
from factloom.graph.resolve import are_compatible
from factloom.graph.sampling import key_mark
from factloom.repository.joins import overflows_of, sampled_forms
from factloom.repository.tables import Repository
from factloom.text.encoding import one_line

_NAMESAKES_COMPARED = 2
_MOST_LONGER_NAMES = 3
_CONTEXT_CHARACTERS = 70


class MergeCandidate(NamedTuple):
    """Each form stands for its entity."""

    first: FormRow
    second: FormRow
    reason: str

    @property
    def entities(self) -> frozenset[str]:
        return frozenset((self.first.entity, self.second.entity))


class Witness(NamedTuple):
    """A name as one document uses it."""

    form: FormRow
    context: str

    def __str__(self) -> str:
        about = ", ".join(filter(None, [self.form.type, self.form.description[:80]]))
        return self.form.name + (f" ({about})" if about else "") + (f": “{self.context}”" if self.context else "")


def ambiguous_pairs(repo: Repository, entities: Collection[EntityRow]) -> list[MergeCandidate]:
    """Namesakes, and short names beside the longer ones that they may stand for."""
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
            larger = islice(
                (other for other in islice(namesakes, at) if are_compatible(other, forms)), _NAMESAKES_COMPARED
            )
            candidates += [MergeCandidate(other[0], forms[0], "the same name") for other in larger]
            possible = (
                other for other in longer if other[0].entity != forms[0].entity and are_compatible(other, forms)
            )
            fuller = list(islice(possible, _MOST_LONGER_NAMES + 1))
            if len(fuller) <= _MOST_LONGER_NAMES:
                candidates += [
                    MergeCandidate(other[0], forms[0], "one name may be short for the other") for other in fuller
                ]
    ids = {entity.id for entity in entities}
    return list({candidate.entities: candidate for candidate in candidates if candidate.entities & ids}.values())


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


def witnesses(repo: Repository, candidates: Sequence[MergeCandidate]) -> list[tuple[Witness, Witness]]:
    forms = {form for candidate in candidates for form in (candidate.first, candidate.second)}
    mentions = grouped(repo.mentions.find(document=(form.document for form in forms)), lambda row: row.document)
    passages = repo.passages.get(id for form in forms for id in form.passages)

    def witness(form: FormRow) -> Witness:
        contexts = (
            passages[row.passage].text[max(0, row.start - _CONTEXT_CHARACTERS) : row.end + _CONTEXT_CHARACTERS]
            for row in mentions.get(form.document, ())
            if cover(row.full_name, row.type) in form.covers
        )
        return Witness(form, one_line(max(contexts, key=lambda text: (len(text), text), default="")))

    return [(witness(candidate.first), witness(candidate.second)) for candidate in candidates]


def _by_entity(forms: Iterable[FormRow]) -> list[list[FormRow]]:
    """The largest first, each with its best-attested form first."""
    ordered = sorted(forms, key=lambda form: (-form.mentions, form.id))
    return sorted(grouped(ordered, lambda form: form.entity).values(), key=lambda found: -len(found))
