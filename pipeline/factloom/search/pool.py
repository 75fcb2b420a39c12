"""The few hundred passages that one search scores, with what it knows of each."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from factloom.core.caches import cached_property
from factloom.core.records import EntityRow, FactRow, PassageRow, grouped
from factloom.models.embedder import Vector
from factloom.repository.joins import sampled_forms
from factloom.search.candidates import Candidates
from factloom.search.paths import stated_facts
from factloom.search.question import Question
from factloom.search.reading import Reading, read
from factloom.text.terms import terms

Floats = NDArray[np.float64]

_PASSAGES_OF_A_SUBJECT = 30
_PASSAGES_OF_A_LINK = 25
_LONGEST_MISSED_NAME = 4


@dataclass(eq=False)
class Member:
    at: int
    reading: Reading
    vector: Vector
    term_scores: list[float]
    entities: frozenset[str]
    facts: list[FactRow]
    date: str | None
    in_long_document: bool

    @property
    def row(self) -> PassageRow:
        return self.reading.row

    @cached_property
    def topic(self) -> str | None:
        """The entity that most of its facts are about."""
        counts = Counter(id for fact in self.facts for id in (fact.subject, *fact.entities))
        return max(counts, key=counts.__getitem__, default=None)


class Pool:
    def __init__(self, question: Question, candidates: Candidates) -> None:
        self.question, self.candidates = question, candidates
        self.view = candidates.view
        self.members: list[Member] = []
        self._seen: set[str] = set()
        self._expanded: set[Member] = set()
        self._names: dict[Member, list[tuple[float, EntityRow]]] = {}

    def add(self, rows: Iterable[PassageRow]) -> None:
        new = sorted({row for row in rows if row.id not in self._seen})
        if not new:
            return
        self._seen.update(row.id for row in new)
        vectors = self.candidates.vectors(new)
        entities = {r.passage: r.entities for r in self.view.repo.named.find(document=(r.document for r in new))}
        question, documents = self.question, self.view.repo.documents.get(row.document for row in new)
        stated = grouped(stated_facts(self.view, new), lambda pair: pair[0].passage)
        unembedded = np.zeros_like(question.vector)
        for row in new:
            reading, document = read(row), documents[row.document]
            member = Member(
                at=len(self.members),
                reading=reading,
                vector=vectors.get(row, unembedded),
                term_scores=question.statistics.bm25(reading, question.weights),
                entities=frozenset(entities.get(row.id, ())),
                facts=[fact for _, fact in stated.get(row.id, ()) if fact.can_hold],
                date=document.date,
                in_long_document=len(document.passages) > 2,
            )
            self.members.append(member)

    def add_ids(self, ids: Iterable[str]) -> None:
        self.add(self.candidates.keep_passages(self.view.repo.passages.get(set(ids) - self._seen).values()))

    def add_about(self, keys: Iterable[str], entities: Iterable[EntityRow]) -> None:
        """Add the passages on these subjects, and those that name these entities unless many do."""
        repo = self.view.repo
        about: dict[str, list[str]] = {}
        for row in repo.subjects.find(key=keys):
            about.setdefault(row.key, []).append(row.passage)
        rare = {entity.id: entity for entity in entities if entity.passages <= _PASSAGES_OF_A_LINK}
        forms = sampled_forms(repo, (key for entity in rare.values() for key in entity.keys))
        naming = (id for form in forms if form.entity in rare for id in form.passages)
        self.add_ids([*(id for ids in about.values() for id in ids[:_PASSAGES_OF_A_SUBJECT]), *naming])

    def expand(self, members: Iterable[Member]) -> None:
        """Add the passages that these could lead to."""
        new = [member for member in members if member not in self._expanded]
        self._expanded.update(new)
        entities = [entity for member in new for _, entity in self.names_in(member)]
        keys = {key for entity in entities for key in entity.keys}
        self.add_about([*keys, *(phrase for member in new for phrase in member.reading.phrases)], entities)

    def names_in(self, member: Member) -> list[tuple[float, EntityRow]]:
        """The entities that could link a passage to another, the most specific first. The question's are no links."""
        if member not in self._names:
            question, statistics = self.question, self.question.statistics
            rows = [row for row in self._known_in(member) if row.id not in question.entities]
            rows_left = [row for row in rows if not any(f" {key} " in question.words for key in row.keys)]
            words = {row.id: terms(row.name) for row in rows_left}
            statistics.load(found[0] for found in words.values() if len(found) == 1)
            # A one-word name is as common as its word, wherever an extractor saw it.
            counts = {id: statistics.count(found[0]) if len(found) == 1 else 0 for id, found in words.items()}
            rated = [
                (statistics.specificity(max(row.passages, counts[row.id])), row) for row in rows_left if words[row.id]
            ]
            self._names[member] = sorted(rated, key=lambda pair: (-pair[0], pair[1].name))
        return self._names[member]

    def _known_in(self, member: Member) -> Iterable[EntityRow]:
        """Its own entities, and those that other documents know and that its extractor passed over."""
        repo = self.view.repo
        own = repo.entities.get(member.entities)
        taken = "|".join(f" {key} " for row in own.values() for key in row.keys)
        short = (phrase for phrase in member.reading.phrases if phrase.count(" ") < _LONGEST_MISSED_NAME)
        forms = sampled_forms(repo, (phrase for phrase in short if f" {phrase} " not in taken))
        return (own | repo.entities.get(form.entity for form in forms)).values()
