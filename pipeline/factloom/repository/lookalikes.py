"""Pairs of entities that are close only by embedding or spelling. No rule merges these."""

from collections.abc import Sequence

import numpy as np
from rapidfuzz import fuzz

from factloom.core.records import EntityRow, grouped
from factloom.graph.forms import PERSON
from factloom.graph.resolve import are_compatible
from factloom.repository.joins import sampled_forms
from factloom.repository.merge_candidates import MergeCandidate
from factloom.repository.tables import Repository
from factloom.text.subjects import searched_text
from factloom.text.terms import terms

_MOST_COMPARED = 20_000
_ROWS_IN_A_BLOCK = 1_000
_NEIGHBOURS = 3
_RELATED, _NEARLY_EQUAL = 0.4, 0.9
_LIKE_SPELLING = 88


def lookalike_pairs(repo: Repository, entities: Sequence[EntityRow]) -> list[MergeCandidate]:
    """Among the most mentioned entities, the closest pairs first."""
    rows = sorted(entities, key=lambda row: (-row.mentions, row.id))[:_MOST_COMPARED]
    vectors = repo.vectors(repo.settings.recall("embedder"), EntityRow, list(map(searched_text, rows)))
    rows = [row for row in rows if searched_text(row) in vectors]
    matrix = np.array([vectors[searched_text(row)] for row in rows])
    close: dict[tuple[int, int], float] = {}
    for first in range(0, len(rows), _ROWS_IN_A_BLOCK):
        cosines = matrix[first : first + _ROWS_IN_A_BLOCK] @ matrix.T
        nearest = np.argpartition(-cosines, min(_NEIGHBOURS, len(rows) - 1), axis=1)[:, : _NEIGHBOURS + 1]
        for at, others in enumerate(nearest.tolist(), first):
            for other in others:
                cosine = float(cosines[at - first, other])
                if other != at and cosine >= _RELATED and _look_alike(rows[at], rows[other], cosine):
                    close[min(at, other), max(at, other)] = cosine

    named = sampled_forms(repo, (key for pair in close for at in pair for key in rows[at].keys))
    forms = grouped(sorted(named, key=lambda form: (-form.mentions, form.id)), lambda form: form.entity)
    pairs = ((forms[rows[a].id], forms[rows[b].id]) for a, b in sorted(close, key=lambda pair: -close[pair]))
    return [
        MergeCandidate(one[0], other[0], "alike in meaning or spelling")
        for one, other in pairs
        if are_compatible(one, other)
    ]


def _look_alike(one: EntityRow, other: EntityRow, cosine: float) -> bool:
    """A proper name must be nearly the same. A thing that is merely described may be described in other words."""
    if fuzz.ratio(one.keys[0], other.keys[0]) >= _LIKE_SPELLING:
        return True
    if PERSON in (one.type, other.type):
        return False
    is_described = all(any(word.islower() and terms(word) for word in row.name.split()) for row in (one, other))
    is_concept = (
        bool(one.type)
        and one.type == other.type
        and one.type not in ("organization", "place", "work", "product", "event")
    )
    shares_a_word = not set(terms(one.name)).isdisjoint(terms(other.name))
    return (shares_a_word and (is_described or is_concept)) or cosine >= _NEARLY_EQUAL
