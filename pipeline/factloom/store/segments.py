"""The passages of one commit as segments of arrays, which are searched by terms and by vectors.

A segment never changes. Where a commit changes a passage, or what it names or states, the passage is struck out of its
segment and derived again into a new one.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from factloom.core.records import PassageRow, in_parts
from factloom.models.embedder import Vector
from factloom.store.outlines import triple_of
from factloom.store.passage_arrays import (
    IN_A_STATEMENT,
    Array,
    PassageArrays,
    bounds_of,
    derive_arrays,
    document_traits,
    hashes,
    is_dated,
    joined,
    owners,
    runs,
)
from factloom.store.snapshot import Snapshot
from factloom.store.tables import DOCUMENTS, EVIDENCE, FACTS, NAMED, PASSAGES, Table
from factloom.store.vectors import vectors_by_key
from factloom.text.reading import STATEMENT_TERM_COUNT

Saturation = Callable[[Array, Array], Array]

# This bounds the memory that making a segment takes.
_LARGEST_SEGMENT = 50_000
_PASSAGES_DERIVED_AT_ONCE = 5_000
_GROWTH = 4
_NONE = np.zeros(0, np.int64)


class Postings(NamedTuple):
    """For each hash of a sorted `vocabulary`, the passages that hold it as a term, and how often their texts do."""

    vocabulary: Array
    posting_bounds: Array
    holders: Array
    counts: Array


class Segment:
    """Passages in the order of their ids. Their terms and words are given as positions in the vocabulary."""

    def __init__(self, arrays: PassageArrays, postings: Postings, file: str | None = None) -> None:
        self.arrays, self.postings, self.file = arrays, postings, file
        self._vectors: dict[int, tuple[Vector, Array]] = {}

    @classmethod
    def of(cls, arrays: PassageArrays) -> "Segment":
        size = len(arrays.ids)
        vocabulary = np.union1d(np.unique(arrays.terms), np.unique(arrays.words))
        terms = vocabulary.searchsorted(arrays.terms)
        uses = terms * size + owners(arrays.term_bounds)
        pairs, counts = np.unique(uses, return_counts=True)
        counts[pairs.searchsorted(uses[arrays.places == IN_A_STATEMENT])] = 0
        bounds = bounds_of(np.bincount(pairs // size, minlength=len(vocabulary)))
        coded = arrays._replace(terms=_narrowed(terms), words=_narrowed(vocabulary.searchsorted(arrays.words)))
        return cls(coded, Postings(vocabulary, *map(_narrowed, (bounds, pairs % size, counts))))

    def __len__(self) -> int:
        return len(self.arrays.ids)

    def take(self, at: Array) -> PassageArrays:
        taken, vocabulary = self.arrays.take(at), self.postings.vocabulary
        return taken._replace(terms=vocabulary.take(taken.terms), words=vocabulary.take(taken.words))

    def scores(self, terms: Array, weights: Array, saturated: Saturation, *, every: bool) -> Array:
        """Each passage's BM25, or minus infinity if it holds none of the terms, or not `every` one."""
        vocabulary, posting_bounds, holders, counts = self.postings
        codes, is_known = _find(vocabulary, terms)
        bounds, within = runs(posting_bounds, codes[is_known])
        at, found = holders.take(within).astype(np.int64), counts.take(within)
        worth = saturated(np.where(found, found, STATEMENT_TERM_COUNT), self.arrays.lengths.take(at))
        scores = np.bincount(at, worth * np.repeat(weights[is_known], np.diff(bounds)), len(self))
        return np.where(np.bincount(at, minlength=len(self)) == len(terms) if every else scores > 0, scores, -np.inf)

    def vectors(self, head: Snapshot, embedder: str, size: int) -> tuple[Vector, Array]:
        """The vectors of all its passages, which are kept in memory, and the positions of those that have none yet."""
        matrix, missing = self._vectors.get(size) or (np.zeros((len(self), size), np.float32), np.arange(len(self)))
        if len(missing):
            keys = texts_of(self.arrays.vector_keys[missing])
            found = vectors_by_key(head, embedder, PassageRow, keys)
            for at, key in zip(missing.tolist(), keys, strict=True):
                if key in found:
                    matrix[at] = found[key]
            missing = missing[[key not in found for key in keys]]
            self._vectors = {size: (matrix, missing)}
        return matrix, missing


class Part(NamedTuple):
    """A segment, and the sorted positions of the passages that are struck out of it."""

    segment: Segment
    struck: Array = _NONE

    @property
    def size(self) -> int:
        return len(self.segment) - len(self.struck)

    def find(self, ids: Array) -> tuple[Array, Array]:
        """The positions of those that are live here, and which of the ids those are."""
        at, is_here = _find(self.segment.arrays.ids, ids)
        if len(self.struck):
            is_here &= ~_find(self.struck, at)[1]
        return at[is_here], is_here


class Segments(NamedTuple):
    commit: int = 0
    parts: tuple[Part, ...] = ()

    def locate(self, ids: Sequence[str]) -> list[tuple[Segment, Array]]:
        wanted = np.array(ids, "S")
        return [(part.segment, at) for part in self.parts if len(at := part.find(wanted)[0])]

    def vector_keys(self, ids: Sequence[str]) -> dict[str, str]:
        """Of those passages that are live."""
        located = ((segment.arrays.ids[at], segment.arrays.vector_keys[at]) for segment, at in self.locate(ids))
        return {id: key for own, keys in located for id, key in zip(texts_of(own), texts_of(keys), strict=True)}

    def by_terms(self, weights: Mapping[str, float], saturated: Saturation, *, every: bool) -> list[Array]:
        """The scores in each part."""
        terms, numbers = hashes(weights), np.array(list(weights.values()))
        return [part.segment.scores(terms, numbers, saturated, every=every) for part in self.parts]

    def by_vectors(self, head: Snapshot, embedder: str, vectors: Vector) -> list[list[Array]]:
        """For each vector, the cosines in each part."""
        found = []
        for segment, _ in self.parts:
            matrix, missing = segment.vectors(head, embedder, vectors.shape[1])
            # A product of matrices would start BLAS's threads, which then spin for longer than a whole search takes.
            found.append(cosines := np.vecdot(matrix[:, np.newaxis], vectors))
            cosines[missing] = -np.inf
        return [[cosines[:, at] for cosines in found] for at in range(len(vectors))]

    def best(self, scores: Sequence[Array], count: int) -> dict[str, float]:
        """The live passages with the highest finite scores, in order. Ids break ties."""
        ranked: list[tuple[float, str]] = []
        for (segment, struck), own in zip(self.parts, scores, strict=True):
            own[struck] = -np.inf
            at = np.flatnonzero(own > -np.inf)
            if len(at) > count:
                at = at[own[at] >= np.partition(own[at], -count)[-count]]
                at = at[np.argsort(-own[at], kind="stable")[:count]]
            ranked += zip((-own[at]).tolist(), texts_of(segment.arrays.ids[at]), strict=True)
        return {id: -score for score, id in sorted(ranked)[:count]}

    def moved_to(
        self, snapshot: Snapshot, embedder: str, changed: Collection[str], save: Callable[[Segment], Segment] | None
    ) -> "Segments":
        """The segments of the snapshot's commit. New ones stay in memory unless there is a way to `save` them."""
        ids = sorted(changed)
        wanted = np.array(ids, "S")
        struck = (Part(part.segment, np.union1d(part.struck, part.find(wanted)[0])) for part in self.parts)
        parts = [part for part in struck if part.size]
        for some in in_parts(ids, _LARGEST_SEGMENT):
            new = list(_derived(snapshot, embedder, some))
            size = sum(len(arrays.ids) for arrays in new)
            for part in sorted(parts, key=lambda part: part.size):
                is_due = part.size <= _GROWTH * max(size, len(part.struck))
                if is_due and size + part.size <= _LARGEST_SEGMENT and (save or not part.segment.file):
                    parts = [other for other in parts if other is not part]
                    new.append(part.segment.take(np.delete(np.arange(len(part.segment)), part.struck)))
                    size += part.size
            if new:
                segment = Segment.of(joined(new))
                parts.append(Part(save(segment) if save else segment))
        return Segments(snapshot.commit, tuple(parts))


def changed_passages(head: Snapshot, one: int, other: int) -> Iterator[str]:
    """The ids of the passages whose arrays may differ between two commits. One may come more than once."""
    first, last = sorted([one, other])

    def rows(table: Table[Any]) -> Iterator[Any]:
        return (row for row, commit, _ in head.events(table, first) if commit <= last)

    def altered(table: Table[Any], traits: Callable[[Any], object]) -> list[Any]:
        """A row that is in only one of the commits comes and goes with its passages or its statements."""
        before = {row.id: traits(row) for row in head.at(first).find(table, "id", {row.id for row in rows(table)})}
        return [row for row in head.at(last).find(table, "id", before) if traits(row) != before[row.id]]

    yield from (row.id for row in rows(PASSAGES))
    if first:
        yield from (row.passage for row in chain(rows(NAMED), rows(EVIDENCE)))
        yield from (id for row in altered(DOCUMENTS, document_traits) for id in row.passages)
        facts = altered(FACTS, lambda fact: (triple_of(fact), fact.can_hold, is_dated(fact)))
        yield from (row.passage for row in head.at(last).find(EVIDENCE, "fact", (fact.id for fact in facts)))


def texts_of(strings: Array) -> list[str]:
    return list(map(bytes.decode, strings.tolist()))


def _derived(snapshot: Snapshot, embedder: str, ids: Sequence[str]) -> Iterator[PassageArrays]:
    for part in in_parts(ids, _PASSAGES_DERIVED_AT_ONCE):
        if rows := snapshot.find(PASSAGES, "id", part):
            yield derive_arrays(snapshot, embedder, rows)


def _find(ordered: Array, wanted: Array) -> tuple[Array, Array]:
    at = np.minimum(ordered.searchsorted(wanted), len(ordered) - 1)
    return at, ordered[at] == wanted


def _narrowed(numbers: Array) -> Array:
    return numbers.astype(np.min_scalar_type(numbers.max(initial=0)))
