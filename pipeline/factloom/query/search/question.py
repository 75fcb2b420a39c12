"""A question as search reads it: weighted terms, the things that it names, and the period that it asks about."""

from collections import Counter
from collections.abc import Collection, Iterable
from functools import cached_property

from factloom.errors import UsageError
from factloom.models.embedder import Embedder, Vector
from factloom.query.filters import Timespan
from factloom.query.names import entities_by_key
from factloom.query.search.reading import Statistics, runs_of
from factloom.query.search.timing import period_in
from factloom.query.view import View, holds_in
from factloom.records import EntityRow, FactRow, SubjectRow
from factloom.store.tables import SUBJECTS
from factloom.text.encoding import one_line, storable
from factloom.text.names import NAME_WORD, name_words
from factloom.text.terms import terms

_MOST_CHARACTERS = 2_000
_NAMESAKES = 4


class Question:
    def __init__(self, text: str, view: View, embedder: Embedder) -> None:
        self.text = one_line(storable(text))
        if not self.text:
            raise UsageError("the question is empty; give some words to look for")
        if len(self.text) > _MOST_CHARACTERS:
            view.warnings.append(f"only the first {_MOST_CHARACTERS:,} characters of the question were used")
            self.text = self.text[:_MOST_CHARACTERS]
        self._view, self._embedder = view, embedder
        self.statistics = Statistics(view.snapshot)
        self.statistics.load(found := terms(self.text))
        self.weights = {term: self.statistics.idf(term) for term in found}
        self._total_weight = sum(self.weights.values()) or 1.0
        self._words = name_words(self.text)
        self.words = f" {' '.join(self._words)} "

    @cached_property
    def vector(self) -> Vector:
        return self._embedder.embed_question(self.text)

    def share(self, held: Collection[str]) -> float:
        """How much of the question, by IDF, these terms cover."""
        return sum(weight for term, weight in self.weights.items() if term in held) / self._total_weight

    @cached_property
    def subject_rows(self) -> list[SubjectRow]:
        return self._view.snapshot.find(SUBJECTS, "key", self._phrases)

    @cached_property
    def subjects(self) -> dict[str, float]:
        """Each passage subject that the question names, with how well it singles a passage out."""
        counts = Counter(row.key for row in self.subject_rows)
        return {key: self._specificity(key) / counts[key] ** 0.5 for key in self._longest(counts)}

    @cached_property
    def names(self) -> dict[str, list[EntityRow]]:
        """The entities that the question names, by the words that name them."""
        found = entities_by_key(self._view.snapshot, self._phrases)
        return {key: found[key][:_NAMESAKES] for key in self._longest(k for k in found if self._is_name(k, found[k]))}

    @cached_property
    def entities(self) -> dict[str, EntityRow]:
        return {entity.id: entity for found in self.names.values() for entity in found}

    @cached_property
    def capitalized(self) -> list[str]:
        """Words with a capital that does not just open the question."""
        return [word for word in NAME_WORD.findall(self.text)[1:] if word[0].isupper() and terms(word)]

    @cached_property
    def _time(self) -> tuple[Timespan | None, str]:
        return period_in(self.text)

    @property
    def period(self) -> Timespan | None:
        """It ranks evidence, and filters none: "the 1995 film" is no question about 1995."""
        return self._time[0]

    def is_timely(self, fact: FactRow) -> bool:
        return self.period is None or holds_in(fact, self.period)

    @cached_property
    def period_terms(self) -> set[str]:
        return set(terms(self._time[1]))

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
        return {phrase: (first, last) for first, last, phrase in runs_of(self._words) if terms(phrase.upper())}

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
