"""Look-alikes: pairs of entities that are close in spelling, meaning or neighbours. No rule merges these."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import product

import numpy as np

from factloom.core.records import EntityRow, FactRow, FormRow, grouped
from factloom.graph.blocking import close_pairs, spelling_vector
from factloom.graph.endings import exclusive_slots
from factloom.graph.generic import is_described
from factloom.graph.likeness import (
    SAME_SPELLING,
    WORTH_A_LOOK,
    NameMatch,
    compare_names,
    could_be_one,
    likeness,
    name_terms,
    unspaced,
)
from factloom.graph.resolve import are_compatible
from factloom.models.embedder import Vector
from factloom.repository.joins import sampled_forms
from factloom.repository.merge_candidates import MergeCandidate
from factloom.repository.tables import Repository
from factloom.repository.vocabulary import vocabulary_of
from factloom.text.names import is_keyed, name_key
from factloom.text.subjects import embedded_text

_NAMES_COMPARED = 4
_SUCCESSORS_COMPARED = 5


class _Compared:
    """An entity with its sampled forms, the best attested first, and its vector if it has one."""

    def __init__(self, forms: list[FormRow], vector: Vector | None) -> None:
        self.forms, self.vector = forms, vector
        by_name = [form._replace(key=name_key(form.name)) if is_keyed(form.key) else form for form in forms]
        self.names = [found[0] for found in grouped(by_name, lambda form: form.key).values()][:_NAMES_COMPARED]
        self.neighbours = {key for form in forms for key in form.neighbours}

    @cached_property
    def passages(self) -> set[str]:
        return {passage for form in self.forms for passage in form.passages}

    @cached_property
    def spelling(self) -> Vector:
        return spelling_vector(self.names[0].key)

    def labels(self) -> set[tuple[str, str]]:
        words = {word for form in self.names for word in name_terms(form.key)}
        words.update(word for form in self.names for word in name_terms(unspaced(form.key)))
        return {*(("word", word) for word in words), *(("neighbour", key) for key in self.neighbours)}

    def cosine(self, other: "_Compared") -> float:
        """A bare proper name may have no vector, and its spelling then stands in for its meaning."""
        is_embedded = self.vector is not None and other.vector is not None
        return float(self.vector @ other.vector if is_embedded else self.spelling @ other.spelling)  # type: ignore[operator]

    def closest_names(self, other: "_Compared") -> tuple[FormRow, FormRow, NameMatch]:
        """The form with the longer key comes first."""
        matches = ((a, b, compare_names(a, b)) for a, b in product(self.names, other.names))
        a, b, match = max(matches, key=lambda found: found[2].overlap)
        return (a, b, match) if (len(a.key), a.id) > (len(b.key), b.id) else (b, a, match)

    def has_fact_with(self, other: "_Compared") -> bool:
        return any(form.key in self.neighbours for form in other.names)


def worth_a_vector(repo: Repository, entities: Iterable[EntityRow]) -> list[EntityRow]:
    """A bare proper name is found and compared by its spelling. Only a model's search for duplicates needs more."""
    has_model = bool(repo.settings.recall("model"))
    return [row for row in entities if has_model or row.description or is_described(row.name)]


def lookalike_pairs(
    repo: Repository, entities: Iterable[EntityRow], wanted: Collection[str], unstored: Mapping[str, Vector] = {}
) -> list[MergeCandidate]:
    """The look-alikes among these entities that include a wanted one, the most alike first.

    `unstored` has the vectors, by their texts, of the entities whose own are still to be stored.
    """
    compared = _compared(repo, entities, unstored)
    rows = list(compared.values())
    blank = next((np.zeros_like(row.vector) for row in rows if row.vector is not None), np.zeros(1, np.float32))
    vectors = np.array([blank if row.vector is None else row.vector for row in rows]).reshape(len(rows), len(blank))
    is_wanted = np.array([id in wanted for id in compared], dtype=bool)
    labels, is_embedded = [row.labels() for row in rows], np.array([row.vector is not None for row in rows], dtype=bool)
    pairs = close_pairs(labels, vectors, is_wanted & is_embedded) if is_embedded.any() else set()
    if not is_embedded.all():
        pairs |= close_pairs(labels, np.array([row.spelling for row in rows]), is_wanted & ~is_embedded)
    found = filter(None, (_as_lookalikes(rows[a], rows[b]) for a, b in sorted(pairs)))
    return sorted(found, key=lambda candidate: -candidate.score)


def rival_pairs(
    repo: Repository, facts: Iterable[FactRow], unstored: Mapping[str, Vector] = {}
) -> list[MergeCandidate]:
    """Look-alikes that compete with each other in the exclusive relation of one of these facts."""
    pairs = sorted(set(_rivals(repo, facts)))
    compared = _compared(repo, repo.entities.get(id for pair in pairs for id in pair).values(), unstored)
    candidates = []
    for one, other in ((compared[a], compared[b]) for a, b in pairs):
        first, second, names = one.closest_names(other)
        if could_be_one(names, cosine := one.cosine(other)) and are_compatible(one.forms, other.forms):
            reason = "alike, and a fact about one ends or contradicts a fact about the other"
            candidates.append(MergeCandidate(_stored(first), _stored(second), reason, (names.overlap + cosine) / 2))
    return sorted(candidates, key=lambda candidate: -candidate.score)


def _compared(repo: Repository, entities: Iterable[EntityRow], unstored: Mapping[str, Vector]) -> dict[str, _Compared]:
    rows = sorted(entities, key=lambda row: (row.keys, row.id))
    named = sampled_forms(repo, (key for row in rows for key in row.keys))
    forms = grouped(sorted(named, key=lambda form: (-form.mentions, form.id)), lambda form: form.entity)
    vectors = repo.vectors(repo.settings.recall("embedder"), EntityRow, list(map(embedded_text, rows))) | dict(unstored)
    return {row.id: _Compared(forms[row.id], vectors.get(embedded_text(row))) for row in rows}


def _stored(form: FormRow) -> FormRow:
    """A thing with a key is compared by its name, but a decision must point at its key."""
    name = form.covers[0].rpartition("\t")[0]
    return form._replace(key=name_key(name)) if is_keyed(name) else form


def _as_lookalikes(one: _Compared, other: _Compared) -> MergeCandidate | None:
    if one.has_fact_with(other):
        return None
    first, second, names = one.closest_names(other)
    shared = len(one.neighbours & other.neighbours)
    score = likeness(first, second, names, one.cosine(other), shared)
    # Namesakes are left to `ambiguous_pairs`.
    if score < WORTH_A_LOOK or first.key == second.key:
        return None
    # Whoever read a passage that names both has already told them apart.
    if names.overlap < SAME_SPELLING and not one.passages.isdisjoint(other.passages):
        return None
    reason = "alike in meaning or spelling" + (", with a neighbour in common" if shared else "")
    return (
        MergeCandidate(_stored(first), _stored(second), reason, score)
        if are_compatible(one.forms, other.forms)
        else None
    )


def _rivals(repo: Repository, facts: Iterable[FactRow]) -> Iterator[tuple[str, str]]:
    """Each holder of a slot that a fact has ended in or is contested in, with the next few holders."""
    vocabulary = vocabulary_of(repo)

    def slots(fact: FactRow) -> Sequence[tuple[str, str]]:
        return exclusive_slots(fact, vocabulary) if fact.can_hold and not fact.value_type else []

    contested = {slot for fact in facts if fact.status != "open" for slot in slots(fact)}
    owners = {owner for owner, _ in contested}
    near = {*repo.facts.find(subject=owners), *repo.facts.find(object=owners)}
    in_time = sorted(near, key=lambda fact: (fact.valid_from or fact.first_stated or "", fact.id))
    held = ((slot, fact) for fact in in_time for slot in slots(fact) if slot in contested)
    for (owner, _), found in grouped(held, lambda pair: pair[0]).items():
        holders = [fact.object if fact.subject == owner else fact.subject for _, fact in found]
        for at, holder in enumerate(holders):
            later = holders[at + 1 : at + 1 + _SUCCESSORS_COMPARED]
            yield from ((min(holder, other), max(holder, other)) for other in later if other != holder)
