"""A text as search reads it: its terms, its sentences, and the runs of words that could be names."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from math import log

from factloom.core.caches import shared_cache
from factloom.core.records import PassageRow
from factloom.repository.tables import Repository
from factloom.text.names import NAME_WORD, name_words
from factloom.text.sentences import Sentence, find_sentences
from factloom.text.subjects import LONGEST_SUBJECT_WORDS, PASSAGE_COUNT, TERM_COUNT, searched_text, subject_keys
from factloom.text.terms import terms

_K1, _B = 1.2, 0.75
# Statements spell out names and dates that a whole document shares, so the source's own words must count for more.
_STATEMENT_TERM_COUNT = 0.25
# Thai and Lao, Myanmar, Khmer, and Hangul.
_JOINED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\uac00-\ud7a3]{2}")
_LONGER_FORMS = 8
_YEAR = re.compile(r"\b[12]\d{3}\b")


class Statistics:
    """How many passages hold each term, at one commit."""

    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        self._counts: dict[str, int] = {}
        self.load([PASSAGE_COUNT, TERM_COUNT])
        self.passages = self._counts[PASSAGE_COUNT]
        self._usual_length = max(1.0, self._counts[TERM_COUNT] / max(1, self.passages))

    def load(self, wanted: Iterable[str]) -> None:
        """Look many terms up at once, which is quicker than one by one."""
        missing = dict.fromkeys(set(wanted) - self._counts.keys(), 0)
        for row, commit, _ in self._repo.terms.history(term=missing, folded=True):
            missing[row.term] += row.change if commit <= self._repo.commit else 0
        self._counts |= missing

    def count(self, term: str) -> int:
        if term not in self._counts:
            self.load([term])
        return self._counts[term]

    def with_longer_forms(self, wanted: list[str]) -> list[str]:
        """Add the commonest terms that hold each of these, in scripts that join words or their particles."""
        joined = {term: list[str]() for term in wanted if _JOINED.match(term)}
        if not joined:
            return wanted
        known = {row.term for row in self._repo.terms.all() if any(term in row.term for term in joined)}
        self.load(known)
        live = sorted(filter(self.count, known), key=lambda term: (-self.count(term), term))
        joined = {term: [form for form in live if term in form][:_LONGER_FORMS] for term in joined}
        return [form for term in wanted for form in [*[term] * bool(self.count(term)), *joined.get(term, ())] or [term]]

    def idf(self, term: str) -> float:
        return log(1 + (self.passages - (count := self.count(term)) + 0.5) / (count + 0.5))

    def specificity(self, passages: float) -> float:
        """1 for a name in one passage, and 0 for one in all."""
        total = self.passages + 1
        return max(0.0, log(total / max(1.0, passages)) / log(max(2, total)))

    def bm25(self, reading: "Reading", weights: dict[str, float]) -> list[float]:
        """Term by term."""
        saturation = _K1 * (1 - _B + _B * reading.length / self._usual_length)
        counts = reading.terms
        return [
            w * counts[t] * (_K1 + 1) / (counts[t] + saturation) if t in counts else 0.0 for t, w in weights.items()
        ]


class Reading:
    def __init__(self, row: PassageRow) -> None:
        self.row = row
        counts = Counter(terms(searched_text(row)))
        # Statements repeat the text, so they do not make a passage longer.
        self.length = counts.total()
        self.statement_terms = row.statement_terms.split()
        self.terms: dict[str, float] = {**counts, **dict.fromkeys(self.statement_terms, _STATEMENT_TERM_COUNT)}

    @cached_property
    def subjects(self) -> frozenset[str]:
        return frozenset(subject_keys(self.row))

    @cached_property
    def title_terms(self) -> list[str]:
        return sorted(set(terms(self.row.title or max(sorted(self.subjects), key=len, default=""))))

    @cached_property
    def words(self) -> str:
        """Between spaces, so that `f" {key} " in words` finds a name."""
        return f" {' '.join(name_words(searched_text(self.row)))} "

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        return frozenset(self.words.split())

    @cached_property
    def sentences(self) -> list[Sentence]:
        return find_sentences(self.row.text)

    @cached_property
    def sentence_terms(self) -> list[frozenset[str]]:
        return [frozenset(terms(self.row.text[start:end])) for start, end, _ in self.sentences]

    @cached_property
    def years(self) -> set[int]:
        return years_in(self.row.text)

    def best_window(self, weights: dict[str, float]) -> float:
        """The most weight that two adjacent sentences hold, with the title and the statements."""
        wanted = [term for term in weights if term in self.terms]
        always = [*(self.title_terms if self.row.title else ()), *self.statement_terms]
        if len(wanted) < 2:
            return sum(weights[term] for term in wanted)
        windows = pairwise([*self.sentence_terms, frozenset()])
        return max(sum(weights[t] for t in wanted if t in one or t in other or t in always) for one, other in windows)

    @cached_property
    def phrases(self) -> dict[str, int]:
        """Each run of words that opens as a name does, with the first sentence that holds it."""
        found: dict[str, int] = {}
        for number, (start, end, _) in enumerate(self.sentences):
            text = self.row.text[start:end]
            openers = set(name_words(" ".join(raw for raw in NAME_WORD.findall(text) if not raw.islower())))
            for _, _, phrase in runs_of(name_words(text), openers):
                found.setdefault(phrase, number)
        return found


@shared_cache(20_000)
def read(row: PassageRow) -> Reading:
    return Reading(row)


def years_in(text: str) -> set[int]:
    return set(map(int, _YEAR.findall(text)))


def runs_of(words: list[str], openers: Container[str] | None = None) -> Iterator[tuple[int, int, str]]:
    for first in (at for at, word in enumerate(words) if openers is None or word in openers):
        phrase = ""
        for last, word in enumerate(words[first : first + LONGEST_SUBJECT_WORDS], first + 1):
            phrase = f"{phrase} {word}" if phrase else word
            yield first, last, phrase
