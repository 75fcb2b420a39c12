"""How near the words of a question are to the names of relations and types."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from factloom.core.caches import shared_cache
from factloom.core.ontology import Ontology
from factloom.models.embedder import Embedder, Vector, normalized
from factloom.search.question import Question
from factloom.text.names import spaced
from factloom.text.terms import STOP_WORDS, terms

_MOST_WORDS, _MOST_EMBEDDED, _MOST_REMEMBERED = 32, 200, 20_000
_BY_ONTOLOGY, _CLOSE = 0.85, 0.5
# Embedders differ in how alike they find unrelated words, so the mean of these is taken off every vector.
_UNRELATED = ("river", "seven", "justice", "spoon", "quickly", "engine", "yellow", "borrow", "island", "theory")
_ASKED_FOR = {"who": "person", "whom": "person", "where": "place", "when": "date"}
# Words that ask for an answer, and say nothing about it.
_REQUEST = re.compile(
    r"\b(?:how many|(?:the )?names? of|all|every|each|any|please)\b|^(?:list|name|show|give|find|tell|count|get)\b"
)


class Label(NamedTuple):
    """A relation or a type: its words, and those that the ontology has for it and for its inverse."""

    words: tuple[str, ...]
    synonyms: tuple[str, ...] = ()
    inverses: tuple[str, ...] = ()


class Match(NamedTuple):
    """A label against each content word: as a whole, by its last word, and by each of its words."""

    whole: Vector
    head: Vector
    parts: Vector
    is_inverse: Vector
    to_question: float


def relation_label(ontology: Ontology, relation: str) -> Label:
    name, is_inverse = ontology.canonical_relation(relation)
    if not ontology.lists(name):
        name, is_inverse = _listed_as_noun(ontology, name) or (name, False)
    listed = ontology.relation(name)
    same, inverse = _last_words([name, *listed.synonyms] if ontology.lists(name) else []), _last_words(listed.inverses)
    same, inverse = (inverse, same) if is_inverse else (same, inverse)
    own = {term for word in (*same, *_words(relation)) for term in terms(word)}
    return Label(_words(relation), (*same, *listed.words), tuple(w for w in inverse if own.isdisjoint(terms(w))))


def _listed_as_noun(ontology: Ontology, noun: str) -> tuple[str, bool] | None:
    """A column such as `parents` has the words of `parent_of`."""
    forms = (f"{noun.removesuffix(plural)}_of" for plural in ("", "s", "ren"))
    return next((found for found in map(ontology.canonical_relation, forms) if ontology.lists(found[0])), None)


def type_label(ontology: Ontology, type: str) -> Label:
    kind = ontology.kind(type)
    return Label(_words(type), _last_words([kind, *ontology.type(kind).synonyms]))


class Wording:
    """The content words of a question. `places` says where each stands among `tokens`, which are all its words."""

    def __init__(self, question: Question, embedder: Embedder) -> None:
        self._embedder, self._known = embedder, _word_vectors(embedder.name)
        self.tokens = question.words.split()
        asking = _REQUEST.sub(lambda found: re.sub(r"\S+", "the", found[0]), " ".join(self.tokens)).split()
        dates = question.period_terms - question.name_terms
        self.places = np.array([at for at, word in enumerate(asking) if set(terms(word)) - dates][:_MOST_WORDS], int)
        opener = next((word for word in self.tokens if word in (*_ASKED_FOR, "what", "which", "how")), "")
        self.asked_for = _ASKED_FOR.get(opener, "")
        # The last column of every match is for what the question's first word asks for.
        words = [*(self.tokens[at] for at in self.places), self.asked_for]
        self._terms = [next(iter(terms(word)), "") for word in words]
        self._vectors: dict[str, Vector] = {}
        self._embed([*_UNRELATED, *filter(None, words)])
        self._mean = np.mean([self._vectors[word] for word in _UNRELATED], axis=0)
        self._matrix, self._question = self._centred(words), question.vector
        self._matches: dict[Label, Match] = {}

    def matches(self, labels: Sequence[Label]) -> list[Match]:
        """Past a limit on the words embedded for one question, labels match by their terms alone."""
        fresh = [label for label in dict.fromkeys(labels) if label not in self._matches]
        self._embed(word for label in fresh for word in (*label.words, *label.synonyms, *label.inverses))
        self._matches.update({label: self._match(label) for label in fresh})
        return [self._matches[label] for label in labels]

    def _match(self, label: Label) -> Match:
        vectors = self._centred(label.words or [""])
        is_same = np.array([[term in terms(word) for term in self._terms] for word in label.words or [""]])
        parts = np.maximum(vectors @ self._matrix.T, is_same).astype(np.float32)
        together = normalized(vectors.sum(axis=0))
        whole = (parts.max(axis=0) + np.maximum(self._matrix @ together, parts.mean(axis=0))) / 2
        same, inverse = (_BY_ONTOLOGY * self._nearest(words) for words in (label.synonyms, label.inverses))
        listed, is_inverse = np.maximum(same, inverse), inverse > np.maximum(whole, same)
        to_question = float(normalized(self._question - self._mean) @ together)
        return Match(np.maximum(whole, listed), parts[-1], np.maximum(parts, listed * 0.8), is_inverse, to_question)

    def _nearest(self, words: Sequence[str]) -> Vector:
        """Among many words, one is a little like any other by chance, so only close likeness counts."""
        cosines = (self._centred(words or [""]) @ self._matrix.T).max(axis=0)
        known = {term for word in words for term in terms(word)}
        is_known = [term in known for term in self._terms]
        return np.asarray(np.maximum(cosines * (cosines > _CLOSE), is_known), np.float32)

    def _centred(self, words: Sequence[str]) -> Vector:
        return normalized(np.array([self._vectors.get(word, self._mean) - self._mean for word in words]))

    def _embed(self, words: Iterable[str]) -> None:
        wanted = [word for word in dict.fromkeys(words) if word not in self._vectors]
        found = {word: self._known.get(word) for word in wanted[: _MOST_EMBEDDED - len(self._vectors)]}
        if missing := [word for word, vector in found.items() if vector is None]:
            if len(self._known) > _MOST_REMEMBERED:
                self._known.clear()
            found.update(zip(missing, self._embedder.embed_questions(missing), strict=True))
        embedded = {word: vector for word, vector in found.items() if vector is not None}
        self._known.update(embedded)
        self._vectors.update(embedded)


@shared_cache(4)
def _word_vectors(embedder: str) -> dict[str, Vector]:
    return {}


@shared_cache(20_000)
def _words(name: str) -> tuple[str, ...]:
    words = spaced(name).split()
    return tuple([word for word in words if word not in STOP_WORDS] or words)[:4]


def _last_words(names: Iterable[str]) -> tuple[str, ...]:
    """A name of several words is known by its last: `date_of_birth` does not make "date" a word for `born_on`."""
    return tuple(dict.fromkeys(word for name in names for word in _words(name.removeprefix("has_"))[-1:]))
