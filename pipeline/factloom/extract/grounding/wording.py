"""Check the model's own words, in a statement, a qualifier or a phrase, for names and dates from nowhere."""

import re
from functools import cached_property

from factloom.extract.grounding.dates import Dates
from factloom.extract.grounding.names import can_be_a_name
from factloom.extract.grounding.text import ChunkText, content_words
from factloom.text.amounts import find_numbers
from factloom.text.calendars import time_mentions
from factloom.text.languages import ENGLISH, could_be_in, is_plainly_english, language_of
from factloom.text.locales import time_words
from factloom.text.names import HONORIFICS, LEGAL_SUFFIXES, fold_name, name_words
from factloom.text.terms import STOP_WORDS
from factloom.text.words import words_of

# Words that open an English sentence, and so have a capital, without being names.
_OPENING_WORDS = """
    according after all almost although among around because before between despite during each following many most
    nearly neither no not once one only over several since some under until
"""
_NO_NAMES = STOP_WORDS | HONORIFICS | LEGAL_SUFFIXES | frozenset(_OPENING_WORDS.split())
_LONGEST_FUNCTION_WORD = 5
_NOUN_CAPITALISING = ("de", "lb")
_SHORTEST_PIECE = 4
# A day, an hour or a count that the model made itself is no invented figure.
_LEAST_FIGURE = 32
_FEWEST_WORDS_TO_TELL = 2
_WORDS_THAT_TELL_ALONE = 8
_OFFICER = re.compile(r"C[EFOT]O")
YEAR = re.compile(r"\d{4}")


class Wording:
    def __init__(self, text: ChunkText, dates: Dates, rejected: list[str]) -> None:
        """`rejected` are the names that the model listed and the text lacks. They show up even with no capitals."""
        self._text, self._dates = text, dates
        self._rejected = [name for name in rejected if not name.islower() and len(name) > 1 and can_be_a_name(name)]

    def invents(self, words: str, granted: str = "") -> bool:
        """Whether the words hold a name, a date or a figure that neither the text nor `granted` has."""
        return (
            any(name in words for name in self._rejected)
            or self._has_a_strange_name(words, name_words(granted))
            or (any(map(str.isnumeric, words)) and self._has_a_strange_figure(words))
        )

    def is_in_another_language(self, statement: str, names: str, numbers: list[int]) -> bool:
        """Names are left out, being alike in any language. In a mixed text, the cited sentences count."""
        named = set(name_words(names))
        own = [word for word in content_words(statement) if not word.isdecimal() and not named >= set(name_words(word))]
        if len(own) < _FEWEST_WORDS_TO_TELL or 2 * sum(bool(self._text.forms_of(word)) for word in own) > len(own):
            return False
        rest = statement
        for folded, start, end in reversed(words_of(statement)):
            rest = rest[:start] + rest[end:] if folded in named else rest
        cited = " ".join(self._text.sentences[number] for number in numbers)
        if is_plainly_english(cited) and is_plainly_english(rest):
            return False
        # What is left of a short statement may be too little to tell by, so the whole of it must agree.
        readings = (rest,) if len(rest.split()) >= _WORDS_THAT_TELL_ALONE else (rest, statement)
        languages = {self._text.language, language_of(cited)}
        return not any(could_be_in(language, words) for language in languages for words in readings)

    def _has_a_strange_name(self, words: str, granted: list[str]) -> bool:
        for at, (folded, start, end) in enumerate(words_of(words)):
            written = words[start:end]
            if not written[0].isupper() or len(written) == 1 or folded in granted or self._text.forms_of(written):
                continue
            if folded in _NO_NAMES or self._is_an_acronym(written):
                continue
            if time_words(ENGLISH).at([folded], 0) or time_words(self._text.language).at([folded], 0):
                continue
            if not at and self._text.language != ENGLISH and len(folded) <= _LONGEST_FUNCTION_WORD:
                continue
            if not self._is_made_of_the_text(folded):
                return True
        return False

    def _is_an_acronym(self, written: str) -> bool:
        return written.isupper() and (fold_name(written) in self._initials or bool(_OFFICER.fullmatch(written)))

    def _is_made_of_the_text(self, word: str) -> bool:
        """Where every noun has a capital, one that shares a stem with the text is taken for a noun."""
        inner = (word[at : at + _SHORTEST_PIECE + 1] for at in range(len(word) - _SHORTEST_PIECE))
        pieces = word[:_SHORTEST_PIECE], *inner
        return self._text.language in _NOUN_CAPITALISING and any(piece in self._letters for piece in pieces)

    def _has_a_strange_figure(self, words: str) -> bool:
        dates = time_mentions(words, ENGLISH).dates
        if not is_plainly_english(words):
            dates |= time_mentions(words, self._text.language).dates
        # Of the readings of one year's dates, such as day first and month first, one must be plausible.
        for year in {bound[:4] for bound in dates}:
            readings = [bound for bound in dates if bound.startswith(year)]
            finest = [bound for bound in readings if len(bound) == max(map(len, readings))]
            is_a_count = finest == [year] and self._text.sentences_with(find_numbers(year, ENGLISH)[0].value)
            if not is_a_count and not any(map(self._dates.is_plausible, finest)):
                return True
        return any(
            number.value >= _LEAST_FIGURE
            and words[number.start].isdecimal()
            and not (dates and YEAR.search(words, number.start, number.end))
            and not any(map(self._text.sentences_with, (number.value, *number.parts)))
            for number in find_numbers(words, ENGLISH)
        )

    @cached_property
    def _initials(self) -> str:
        return "".join(word.folded[:1] for word in self._text.words if word.folded not in STOP_WORDS)

    @cached_property
    def _letters(self) -> str:
        return " ".join(word.folded for word in self._text.words)
