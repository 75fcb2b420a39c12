"""Find GraphRAG's names in the source text, and the sentence that best supports each relationship."""

import json
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from factloom.core.records import grouped, place_mark
from factloom.extract.findings import Findings, FoundFact, FoundName, Name
from factloom.read.graphrag.output import Entity, Relationship, Text, Unit
from factloom.text.names import snake_case
from factloom.text.sentences import Sentence, find_sentences
from factloom.text.terms import STOP_WORDS, terms
from factloom.text.words import Word, words_of

# GraphRAG's relationships have a description and no name.
RELATION = "related_to"

_WEIGHT_OF_A_NAME = 2

_Span = tuple[int, int]


class _Place(NamedTuple):
    """Where a name stands: its words as they are written, its sentence's number and the numbers of its words."""

    span: _Span
    written: tuple[str, ...]
    sentence: int
    positions: range


class _Located(NamedTuple):
    names: dict[tuple[Entity, _Span], None]
    facts: dict[tuple[Relationship, _Span], None]


class _Stretch:
    """The whole sentences that a text unit touches, indexed by their words."""

    def __init__(self, text: str, sentences: Sequence[Sentence]) -> None:
        self.text = text
        self.spans = [(sentence.start, sentence.end) for sentence in sentences]
        self._words = [
            (Word(folded, start + first, start + last), number)
            for number, (start, end) in enumerate(self.spans)
            for folded, first, last in words_of(text[start:end])
        ]
        self._positions = grouped(range(len(self._words)), lambda at: self._words[at][0].folded)
        self._terms = [set(terms(text[start:end])) for start, end in self.spans]
        self._spread = Counter(term for found in self._terms for term in found)

    def places(self, name: str) -> list[_Place]:
        """Return where a name stands, whatever its case. "WHO" is never "who", nor "Apple" "apple" if both stand."""
        wanted = [word.folded for word in words_of(name)]
        runs = (range(at, at + len(wanted)) for at in (self._positions.get(wanted[0], ()) if wanted else ()))
        places = [
            self._place(run)
            for run in runs
            if [word.folded for word, _ in self._words[run.start : run.stop]] == wanted
            and self._words[run[0]][1] == self._words[run[-1]][1]
        ]
        if STOP_WORDS.issuperset(wanted):
            return [place for place in places if "".join(place.written).isupper()]
        return [place for place in places if not "".join(place.written).islower()] or places

    def is_heading(self, place: _Place) -> bool:
        """Tell whether the whole sentence is in upper case, so that it shows nothing of a name's spelling."""
        return self.text[slice(*self.spans[place.sentence])].isupper()

    def written(self, folded: str) -> list[str]:
        words = (self._words[at][0] for at in self._positions.get(folded, ()))
        return [self.text[word.start : word.end] for word in words]

    def best_sentence(self, description: str, *names: str) -> _Span:
        """Return the sentence with the most of these names, whole or in part, and of the description's rarer words."""
        wanted = set(terms(description)) - set(terms(" ".join(names)))
        places = [self.places(name) for name in names]
        taken = {at for found in places for place in found for at in place.positions}
        named: dict[int, float] = defaultdict(float)
        for name, found in zip(names, places, strict=True):
            words = [word.folded for word in words_of(name) if word.folded not in STOP_WORDS]
            parts = Counter(self._words[at][1] for w in words for at in self._positions.get(w, ()) if at not in taken)
            shares = {number: min(count, len(words)) / (len(words) + 1) for number, count in parts.items()}
            for number, share in (shares | {place.sentence: 1 for place in found}).items():
                named[number] += _WEIGHT_OF_A_NAME * share

        def support(number: int) -> float:
            return named[number] + sum(1 / self._spread[term] for term in sorted(wanted & self._terms[number]))

        return self.spans[max(range(len(self.spans)), key=support)]

    def _place(self, run: range) -> _Place:
        words = [self._words[at][0] for at in run]
        written = tuple(self.text[word.start : word.end] for word in words)
        return _Place((words[0].start, words[-1].end), written, self._words[run[0]][1], run)


class _Spellings:
    """How the sources write each name that GraphRAG put in upper case."""

    def __init__(self) -> None:
        self._whole: dict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
        self._words: dict[str, dict[str, str]] = defaultdict(dict)

    def note(self, title: str, stretch: _Stretch, places: Sequence[_Place]) -> None:
        self._whole[title].update(place.written for place in places if not stretch.is_heading(place))
        for word in () if places else words_of(title):
            if capitalised := [written for written in stretch.written(word.folded) if not written.islower()]:
                self._words[title].setdefault(word.folded, capitalised[0])

    def of(self, title: str) -> str:
        """Return the commonest spelling. A name that no text has goes word by word."""
        if not title.isupper() or title.lower() in STOP_WORDS:
            return title
        words, seen = words_of(title), self._whole[title]
        spelt: Sequence[str] = min(seen, key=lambda run: (-seen[run], run), default=()) or [
            self._words[title].get(word.folded) or _guessed(title[word.start : word.end], is_first=not at)
            for at, word in enumerate(words)
        ]
        for word, written in reversed(list(zip(words, spelt, strict=True))):
            title = title[: word.start] + written + title[word.end :]
        return title


def findings_of(texts: Sequence[Text]) -> Iterator[Findings]:
    """Yield each text's findings. An entity has the same spelling in all of them."""
    spellings = _Spellings()
    located = [_locate(text, spellings) for text in texts]
    entities = {entity for one in located for entity, _ in one.names}
    names = {entity: Name(spellings.of(entity.title), snake_case(entity.type)) for entity in entities}
    for one in located:
        # A description can be long, so only one mention in a document carries it.
        described = dict(one.names.keys())
        yield Findings(
            [
                FoundName(*span, names[e], e.description if described[e] == span else "", _anchor(e))
                for e, span in one.names
            ],
            [
                FoundFact(
                    *span,
                    names[fact.source],
                    RELATION,
                    names[fact.target],
                    properties="" if fact.weight is None else json.dumps({"weight": fact.weight}),
                    wording=fact.description,
                )
                for fact, span in one.facts
            ],
        )


def _locate(text: Text, spellings: _Spellings) -> _Located:
    located, sentences = _Located({}, {}), find_sentences(text.text)
    for unit in text.units if sentences else ():
        stretch = _Stretch(text.text, _touched(sentences, unit))
        ends = (end for fact in unit.relationships for end in (fact.source, fact.target))
        for entity in dict.fromkeys([*unit.entities, *ends]):
            places = stretch.places(entity.title)
            spellings.note(entity.title, stretch, places)
            spans = [place.span for place in places]
            # Where the text has a pronoun or a short form, the mention is an empty span in the likeliest sentence.
            for span in spans or [(stretch.best_sentence(entity.description, entity.title)[0],) * 2]:
                located.names[entity, (span[0], span[1])] = None
        for fact in unit.relationships:
            located.facts[fact, stretch.best_sentence(fact.description, fact.source.title, fact.target.title)] = None
    return located


def _anchor(entity: Entity) -> str:
    """What GraphRAG took for one entity stays one, even under a name as vague as "Kim"."""
    return place_mark(f"graphrag {entity.title}")


def _touched(sentences: Sequence[Sentence], unit: Unit) -> Sequence[Sentence]:
    first = min(bisect_right(sentences, unit.start, key=lambda sentence: sentence.end), len(sentences) - 1)
    return sentences[first : max(first + 1, bisect_left(sentences, unit.end, key=lambda sentence: sentence.start))]


def _guessed(word: str, *, is_first: bool) -> str:
    if not word.isalpha():
        return word
    return word.lower() if word.lower() in STOP_WORDS and not is_first else word.capitalize()
