"""A question as search reads it: weighted terms, the things that it names, and the period that it asks about."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from itertools import compress
from typing import cast

import numpy as np

from factloom.core.caches import cached_property
from factloom.core.records import STATE, EntityRow, EvidenceRow, FactRow, PassageRow, SubjectRow, document_mark
from factloom.errors import UsageError
from factloom.models.embedder import Embedder, Vector
from factloom.query.filters import Timespan
from factloom.query.view import View, holds_in
from factloom.repository.joins import entities_by_key
from factloom.search.reading import Statistics
from factloom.search.relations import relation_terms
from factloom.search.spelling import respelt
from factloom.search.timing import timing_of
from factloom.search.window import Window
from factloom.text.encoding import one_line, storable
from factloom.text.names import NAME_WORD, name_words, released_name_words
from factloom.text.reading import runs_of, years_in
from factloom.text.subjects import terms_stated
from factloom.text.terms import terms

_MOST_CHARACTERS = 2_000
_NAMESAKES = 4
# "Duke" names none of the thousands of dukes in a large index.
_MOST_SHARING_A_SHORT_FORM = 200
_CLAUSE_BREAK = re.compile(r"[,;?]\s|\s(?:and|or|but|while|whereas|than|compared to|after|before)\s")
_SHORTEST_CLAUSE, _MOST_CLAUSES = 3, 6


class Question:
    def __init__(self, text: str, view: View, embedder: Embedder, *, respell: bool = False) -> None:
        self.text = one_line(storable(text))
        if not self.text:
            raise UsageError("the question is empty; give some words to look for")
        if len(self.text) > _MOST_CHARACTERS:
            view.warnings.append(f"only the first {_MOST_CHARACTERS:,} characters of the question were used")
            self.text = self.text[:_MOST_CHARACTERS]
        self.as_asked = self.text
        # For a follow-up: the turns before it, and the question that it follows.
        self.conversation: list[str] = []
        self.earlier = ""
        self._view, self._embedder = view, embedder
        self.statistics = Statistics(view.repo)
        self.statistics.load(terms(self.text))
        for word, mended in respelt(self.text, view.repo, self.statistics).items() if respell else ():
            self.text = re.sub(rf"\b{word}\b", mended, self.text)
            view.warnings.append(f"no document has {word!r}, so {mended!r} was searched for")
        found = self.statistics.with_longer_forms(terms(self.text))
        self._relation_terms: dict[str, frozenset[str]] = {}
        self.weights = {term: self.statistics.idf(term) for term in found}
        self.total_weight = sum(self.weights.values()) or 1.0
        self._words = (released_name_words if view.repo.is_format_1 else name_words)(self.text)
        self.words = f" {' '.join(self._words)} "
        # As far as the words alone tell, until `settle_time` has asked the index.
        self.timing, self.is_time_settled = timing_of(self.text), False
        self.windows: list[Window] = []
        # The period that it asks about, if the view's `at` leaves that out.
        self.excluded_period: Timespan | None = None

    @cached_property
    def vector(self) -> Vector:
        return cast(Vector, self._embedder.embed_questions([self.text])[0])

    def says(self, key: str) -> bool:
        return f" {key} " in self.words

    def share(self, held: Collection[str]) -> float:
        """How much of the question, by IDF, these terms cover."""
        if not held:
            return 0.0
        return sum(compress(self.weights.values(), map(held.__contains__, self.weights))) / self.total_weight

    def relation_share(self, fact: FactRow) -> float:
        """How much of the question a fact's relation covers."""
        return self.share(self.terms_for(fact.relation))

    def terms_for(self, relation: str) -> frozenset[str]:
        """The question's terms that may stand for a relation."""
        if relation not in self._relation_terms:
            self._relation_terms[relation] = relation_terms(self._view.ontology, relation).intersection(self.weights)
        return self._relation_terms[relation]

    def statement_share(self, row: EvidenceRow) -> float:
        """How much of the question, apart from its names, a model's statement and qualifiers cover."""
        stated = terms_stated(row)
        return self.share(stated - self.name_terms) if stated else 0.0

    @cached_property
    def _clauses(self) -> list[str]:
        parts = [part for part in _CLAUSE_BREAK.split(self.text) if len(terms(part)) >= _SHORTEST_CLAUSE]
        return parts[:_MOST_CLAUSES] if len(parts) > 1 else []

    @cached_property
    def clause_weights(self) -> list[dict[str, float]]:
        return [
            {term: self.weights[term] for term in terms(clause) if term in self.weights} for clause in self._clauses
        ]

    @cached_property
    def clause_vectors(self) -> Vector:
        return self._embedder.embed_questions(self._clauses) if self._clauses else self.vector[np.newaxis]

    @cached_property
    def clause_terms(self) -> Vector:
        """For each term, whether each clause holds it."""
        clauses = [terms(clause) for clause in self._clauses or [self.text]]
        return np.array([[term in clause for clause in clauses] for term in self.weights], np.float32).reshape(
            len(self.weights), len(clauses)
        )

    @property
    def years(self) -> list[int]:
        return sorted(years_in(self.timing.words))

    @property
    def names_a_day(self) -> bool:
        """Or a month. A whole year says little about when something was written."""
        return bool(self.period and not self.windows and re.search(r"\d-\d", self.period.text))

    @cached_property
    def specificities(self) -> dict[str, float]:
        return {id: self.statistics.specificity(entity.passages) for id, entity in self.entities.items()}

    @cached_property
    def subject_rows(self) -> list[SubjectRow]:
        return self._view.repo.subjects.find(key=self._phrases)

    @cached_property
    def subjects(self) -> dict[str, float]:
        """Each passage subject that the question names, with how well it singles a passage out."""
        counts = Counter(key for key, _ in {(row.key, document_mark(row.passage)) for row in self.subject_rows})
        named = {key: self._specificity(key) / counts[key] ** 0.5 for key in self._longest(counts)}
        # An alias names its entity's subject as well as the subject's own words would.
        aliased = {
            key: self.specificities[id] for id, entity in self.entities.items() for key in entity.keys[:_NAMESAKES]
        }
        return {key: worth for key, worth in aliased.items() if key not in self._phrases} | named

    @cached_property
    def names(self) -> dict[str, list[EntityRow]]:
        """The entities that the question names, by the words that name them."""
        found = self._named_by([phrase for phrase in self._phrases if " " in phrase])
        # One word of a longer name counts for nothing, and may be the short form of thousands.
        taken = {at for key in found for at in range(*self._phrases[key])}
        found |= self._named_by(
            [word for word, (at, _) in self._phrases.items() if " " not in word and at not in taken]
        )
        return {key: found[key][:_NAMESAKES] for key in self._longest(found)}

    @cached_property
    def entities(self) -> dict[str, EntityRow]:
        return {entity.id: entity for found in self.names.values() for entity in found}

    @cached_property
    def capitalized(self) -> list[str]:
        """Words with a capital that does not just open the question."""
        return [word for word in NAME_WORD.findall(self.text)[1:] if word[0].isupper() and terms(word)]

    @property
    def period(self) -> Timespan | None:
        """It only ranks evidence, as "the 1995 film" is no question about 1995. It is `windows` that filter."""
        return self.timing.period

    def admits(self, fact: FactRow) -> bool:
        """Whether a fact is on the right side of each event that the question counts from."""
        return all(window.admits(fact) for window in self.windows)

    def keep_passages(self, passages: list[PassageRow]) -> list[PassageRow]:
        """Those on the right side of each event that the question counts from."""
        for window in self.windows:
            passages = window.keep_passages(self._view, passages, self.relation_share)
        return passages

    def is_timely(self, fact: FactRow) -> bool:
        """Whether a fact is about the period, even if it is a plan, a claim or a denial and so never holds."""
        if self.windows:
            return self.admits(fact)
        return self.period is None or holds_in(fact if fact.can_hold else fact._replace(kind=STATE), self.period)

    @property
    def period_terms(self) -> set[str]:
        return set(terms(self.timing.words))

    @cached_property
    def name_terms(self) -> set[str]:
        return {term for key in self.names for term in terms(key)}

    @property
    def names_a_stranger(self) -> bool:
        """Whether it has a name that no passage holds."""
        words = {term for word in self.capitalized for term in terms(word)} - self.period_terms - self.name_terms
        return not self.text.istitle() and not all(map(self.statistics.count, words))

    @cached_property
    def _phrases(self) -> dict[str, tuple[int, int]]:
        has_terms = [bool(terms(word.upper())) for word in self._words]
        return {phrase: (first, last) for first, last, phrase in runs_of(self._words) if any(has_terms[first:last])}

    def _named_by(self, phrases: Collection[str]) -> dict[str, list[EntityRow]]:
        found = entities_by_key(self._view.repo, phrases, _MOST_SHARING_A_SHORT_FORM)
        return {key: entities for key, entities in found.items() if self._is_name(key, entities)}

    def _longest(self, keys: Iterable[str]) -> list[str]:
        """Leave out each key that lies inside a longer one."""
        spans = {key: self._phrases[key] for key in keys}
        return [
            key
            for key, (first, last) in sorted(spans.items(), key=lambda item: item[1])
            if not any(a <= first and last <= b and b - a > last - first for a, b in spans.values())
        ]

    def _specificity(self, key: str) -> float:
        counts = [self.statistics.count(term) for term in terms(key)]
        # A phrase is rarer than its rarest word.
        return self.statistics.specificity(min(counts) ** (1 / len(counts) ** 0.5)) if counts else 0.0

    def _is_name(self, key: str, entities: list[EntityRow]) -> bool:
        """A word in lower case is a name only if the documents mostly use it as one."""
        found = terms(key)
        if any(word in key.split() for raw in self.capitalized for word in name_words(raw)):
            return True
        as_name = sum(entity.passages for entity in entities)
        return bool(found) and (len(found) > 1 or 2 * as_name >= self.statistics.count(found[0]))
