"""A chunk, indexed so that a name is found whatever its case, accents, punctuation or inflection."""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from factloom.core.records import grouped
from factloom.extract.findings import SplitDocument
from factloom.extract.turns import Turns
from factloom.text.amounts import find_numbers
from factloom.text.languages import ENGLISH, language_of
from factloom.text.names import is_unspaced, name_key, split_qualifier
from factloom.text.terms import STOP_WORDS, terms
from factloom.text.words import folded_words, is_form_of, words_of

# The sentence number of what stands over the chunk: its title, its headings and its speakers.
ABOVE = -1


class Place(NamedTuple):
    start: int
    end: int
    sentence: int

    def covers(self, other: "Place") -> bool:
        return self.start <= other.start and other.end <= self.end


class TextWord(NamedTuple):
    folded: str
    written: str
    place: Place


class ChunkText:
    def __init__(self, chunk: SplitDocument) -> None:
        self.chunk = chunk
        self._turns = Turns(chunk)
        self.spans = [sentence for passage in chunk.passages for sentence in passage]
        self.sentences = [chunk.text[start:end] for start, end, _ in self.spans]
        self.passage_of = [number for number, passage in enumerate(chunk.passages) for _ in passage]
        self.headings = [*filter(None, [chunk.title]), *chunk.headings_above(), *filter(None, [chunk.table_header()])]
        parts = [(ABOVE, 0, " \n ".join([*self.headings, *chunk.speakers]))]
        parts += [(number, self.spans[number].start, text) for number, text in enumerate(self.sentences)]
        self.words = [
            TextWord(folded, text[start:end], Place(offset + start, offset + end, number))
            for number, offset, text in parts
            for folded, start, end in words_of(text)
        ]
        self._positions = grouped(range(len(self.words)), lambda at: self.words[at].folded)
        self._numbers: dict[str, list[set[Decimal]]] = {}

    @cached_property
    def language(self) -> str:
        """It may be slow to tell, so it is asked only where the answer decides something."""
        return language_of(" ".join(self.sentences))

    @cached_property
    def terms(self) -> list[set[str]]:
        return [set(terms(sentence)) for sentence in self.sentences]

    @cached_property
    def _by_term(self) -> dict[str, list[TextWord]]:
        return grouped(self.words, lambda word: " ".join(terms(word.written)))

    @cached_property
    def _by_initial(self) -> dict[str, list[str]]:
        return grouped(self._positions, lambda word: word[:1] if word.isascii() else "")

    def written(self, place: Place) -> str:
        return self.chunk.text[place.start : place.end]

    def speaker_of(self, numbers: Sequence[int]) -> str:
        """Who says the first of these sentences, or else the only speaker."""
        only = self.chunk.speakers[0] if len(self.chunk.speakers) == 1 else ""
        return next((self._turns.speaker_at(self.spans[number].start) for number in numbers), only)

    def places(self, name: str) -> list[Place]:
        """Where the name stands word for word."""
        for spelling in (name, split_qualifier(name)[0], name_key(name)):
            wanted = folded_words(spelling)
            if not wanted or not all(map(self._positions.__contains__, wanted)):
                continue
            runs = self._runs(self._positions[wanted[0]], len(wanted))
            if found := [run for run in runs if _spells(run, wanted)]:
                # "Apple" is not "an apple", where the text has both.
                same_case = [run for run in found if run[0].written[0] == spelling[0] and run[0].place.sentence >= 0]
                return list(map(_span, same_case if same_case and spelling[0].isupper() else found))
        return []

    def inflected_places(self, name: str) -> list[Place]:
        """Where the name stands with other endings, or with clitics."""
        bare = split_qualifier(name)[0]
        if not (wanted := folded_words(bare)):
            return []
        starts = [
            at for word in self._akin_to(wanted[0]) if is_form_of(wanted[0], word) for at in self._positions[word]
        ]
        runs = [
            run
            for run in self._runs(starts, len(wanted))
            if all(is_form_of(base, word.folded) for base, word in zip(wanted, run, strict=True))
            and not _spells(run, wanted)
            and not (bare[0].isupper() and run[0].written[0].islower())
        ]
        return [
            _span(run)
            for run in runs
            if all(self._inflects(base, word.folded) for base, word in zip(wanted, run, strict=True))
        ]

    def forms_of(self, written: str) -> list[TextWord]:
        """The words of the text that are this one, in any form."""
        if is_unspaced(written):
            return [TextWord(written, written, place) for place in self.places(written)]
        base = "".join(folded_words(written))
        if exact := self._positions.get(base):
            return [self.words[at] for at in exact]
        if (stem := " ".join(terms(written))) and stem in self._by_term:
            return self._by_term[stem]
        forms = [word for word in self._akin_to(base) if is_form_of(base, word) or is_form_of(word, base)]
        return [self.words[at] for word in forms if self._inflects(base, word) for at in self._positions[word]]

    def sentences_with(self, number: Decimal) -> set[int]:
        """The sentences that hold a number, however they write it: 3.50, 7 million, twelve, 1.250."""
        return self._holding(abs(number), ENGLISH) or self._holding(abs(number), self.language)

    def _holding(self, number: Decimal, language: str) -> set[int]:
        if language not in self._numbers:
            self._numbers[language] = [
                {value for found in find_numbers(text, language) for value in (found.value, *found.parts)}
                for text in (" \n ".join(self.headings), *self.sentences)
            ]
        return {at for at, values in enumerate(self._numbers[language], ABOVE) if number in values}

    def _akin_to(self, word: str) -> Iterable[str]:
        """The words that could be forms of this one. In ASCII those have its initial, as no clitic comes first."""
        if not word or not word.isascii():
            return self._positions
        return *self._by_initial.get(word[0], ()), *self._by_initial.get("", ())

    def _inflects(self, base: str, word: str) -> bool:
        """English has only the plural, so there "Paula" is no form of "Paul"."""
        return base == word or word == f"{base}s" or base == f"{word}s" or self.language != ENGLISH

    def _runs(self, starts: Sequence[int], length: int) -> list[list[TextWord]]:
        runs = (self.words[at : at + length] for at in starts)
        return [run for run in runs if len(run) == length and run[0].place.sentence == run[-1].place.sentence]


def content_words(text: str) -> list[str]:
    """The words that carry meaning. In a script without spaces they are pairs of syllables."""
    words = words_of(text)
    found = []
    for at, (folded, start, end) in enumerate(words):
        if not is_unspaced(folded):
            found += [text[start:end]] if folded not in STOP_WORDS else []
        elif at + 1 < len(words) and words[at + 1].start == end and is_unspaced(words[at + 1].folded):
            found.append(text[start : words[at + 1].end])
        elif not at or words[at - 1].end < start or not is_unspaced(words[at - 1].folded):
            found.append(text[start:end])
    return found


def _spells(run: list[TextWord], folded: tuple[str, ...]) -> bool:
    return tuple(word.folded for word in run) == folded


def _span(run: list[TextWord]) -> Place:
    return run[0].place._replace(end=run[-1].place.end)
