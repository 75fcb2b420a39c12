"""Find the runs of capitalised words that may be names, and trim titles and stray words from them."""

import re
from collections.abc import Iterator

from factloom.extract.rules.tokens import Token, TokenizedSentence
from factloom.extract.rules.words.grammar import FUNCTION_WORDS, PREPOSITIONS, is_finite, word_set
from factloom.extract.rules.words.known_names import GIVEN_NAMES, PLACES
from factloom.extract.rules.words.nouns import (
    EVENT,
    HEAD_TYPES,
    INSTITUTION_HEADS,
    MEMBERSHIP_HEADS,
    NOBILITY,
    NOUN_TYPES,
    ROLE_MODIFIERS,
    ROLES,
    STAFF,
    THING_HEADS,
    TITLES,
    WORK,
)
from factloom.extract.rules.words.vocabulary import CALENDAR, INTERJECTIONS, LABELS, is_common, is_nationality

_PARTICLES = word_set("& al bin da das de del della den der des di do dos du el ibn la le og upon van von y zu")
SMALL_WORDS = word_set("a an and at by for from in of on or the to with vs v &")
_FOR_HEADS = INSTITUTION_HEADS | MEMBERSHIP_HEADS | word_set("award prize medal center centre centers fund convention")
_MIXED_CASE = re.compile(r"(?![mk](?:Ah|Wh?|Hz)$)[a-z]{1,3}[A-Z]\w*|(?:al|el|d)['’-][A-Z].*|\d+[A-Z][a-z]{2,}\w*|3M")
_MONEY = re.compile(r"(?:US|USD|EUR|GBP|Rs)\d[\d.]*\w?|Rs|INR|EUR|GBP")
_VERSION = re.compile(r"\d{1,4}(?:\.\d+)*[A-Za-z]?")
_AFTER_A_COMMA = word_set("inc llc ltd jr sr")
_AFTER_A_VERSION = word_set(". , ; : ( ) ? ! \" ' 's") | {""}
_NEVER_JOINED = FUNCTION_WORDS - {"us"}
_NEVER_IN_A_NAME = CALENDAR - {"jan", "may", "april", "june", "christmas", "easter", "thanksgiving"}
_LONGEST_TITLE = 12
_NEVER_FIRST = SMALL_WORDS | {"'s", "during"}
# Where a caption or a heading has run into the next sentence, that sentence's first word clings to the name.
_NEVER_LAST = (_NEVER_FIRST - {"a", "v"}) | word_set(
    "after as but if it like that there these they this we when where while"
)
_NAMED_DAYS = (("black", "friday"), ("cyber", "monday"), ("good", "friday"))


class CapitalisedRuns:
    """The runs of capitalised words in one sentence, each as a range of token positions."""

    def __init__(self, sentence: TokenizedSentence, text: str) -> None:
        self._tokens, self._text = sentence.tokens, text
        self._dated = {offset for date in sentence.dates for offset in range(date.start, date.end)}
        self._capital = [
            not (token.text == token.word and token.text.isalpha())
            and is_capitalised(token)
            and token.start not in self._dated
            for token in sentence.tokens
        ]

    def __iter__(self) -> Iterator[range]:
        at = 0
        while at < len(self._tokens):
            if not self._capital[at]:
                at += 1
                continue
            stop = self._quoted_title(at) or self._extend(at)
            yield range(at - self._has_year_before(at, stop), stop)
            at = stop

    def _word(self, at: int) -> str:
        return self._tokens[at].word if 0 <= at < len(self._tokens) else ""

    def _follows(self, at: int) -> bool:
        """Whether one space, or the end of a wrapped line, is all that stands before a token."""
        return at < len(self._tokens) and self._text[self._tokens[at - 1].end : self._tokens[at].start] in (
            " ",
            "\n",
            "\xa0",
        )

    def _continues(self, at: int) -> bool:
        return self._follows(at) and self._capital[at]

    def _quoted_title(self, start: int) -> int | None:
        if not is_quoted(self._tokens, start):
            return None
        is_announced = NOUN_TYPES.get(self._word(start - 2)) == WORK or self._word(start - 2) in ("titled", "entitled")
        for at in range(start + 1, min(start + _LONGEST_TITLE, len(self._tokens))):
            word = self._word(at)
            if word in ('"', "'") or (word in ",." and self._word(at + 1) == '"'):
                return at if is_announced or self._tokens[at - 1].text[0].isupper() else None
            if is_announced and word.isalnum():
                continue
            if not (self._tokens[at].text[0].isupper() or word in SMALL_WORDS or word in ("'s", "n't", "'m", "'ll")):
                break
        return None

    def _extend(self, start: int) -> int:
        stop = start + 1
        while True:
            if self._continues(stop) or self._is_version(stop):
                stop += 1
            elif joined := self._joiner(start, stop):
                stop += joined + 1
            else:
                return stop

    def _is_version(self, at: int) -> bool:
        """Whether a number belongs to the name before it, as in "Windows 11" but not in "gave Leeds 3 points"."""
        if (
            not (self._follows(at) and _VERSION.fullmatch(self._tokens[at].text))
            or self._tokens[at].start in self._dated
        ):
            return False
        last = self._word(at - 1)
        if (
            not self._capital[at - 1]
            or last in FUNCTION_WORDS
            or last in PLACES
            or last in CALENDAR
            or (last in THING_HEADS and last != "series")
            or self._word(at - 2) in GIVEN_NAMES
        ):
            return False
        after = self._word(at + 1)
        if self._is_score(at):
            return False
        if self._continues(at + 1):
            return self._word(at + 1) not in GIVEN_NAMES and self._word(at + 1) not in PLACES
        return after in FUNCTION_WORDS or after in _AFTER_A_VERSION or is_finite(after)

    def _is_score(self, at: int) -> bool:
        """Whether a number is part of a score, as in "Leeds 3, Hull 0"."""
        return any(
            self._word(first).isdigit()
            and self._word(first + 1) == ","
            and self._word(first + 3).isdigit()
            and (self._word(first + 4) in ("", ")") or self._word(first - 1)[-1:] == self._word(first + 2)[-1:] == "s")
            for first in (at, at - 3)
        )

    def _joiner(self, start: int, stop: int) -> int:
        """How many small words join this run to the next."""
        word, last = self._word(stop), self._word(stop - 1)
        if word == "," and self._word(stop + 1) in _AFTER_A_COMMA and self._continues(stop + 1):
            return 1
        if word == '"' == self._word(stop + 2) and self._capital[stop + 1] and self._continues(stop + 3):
            return 3 * (self._word(start) in GIVEN_NAMES)
        if word == "'s" and self._continues(stop + 1):
            return int(self._word(start) in ("st", "saint") or last in ("people", "women", "men", "children"))
        if word in ("a", "the") and last in PREPOSITIONS and stop - start > 1 and self._continues(stop + 1):
            return 1
        if not self._follows(stop) or last in FUNCTION_WORDS or last in INTERJECTIONS:
            return 0
        size = 2 if self._word(stop + 1) in ("the", "la", "der", "den", "los") and not self._capital[stop + 1] else 1
        if not self._continues(stop + size) or self._word(stop + size) in _NEVER_JOINED:
            return 0
        if word in _PARTICLES:
            return size if word != "do" or size == 1 else 0
        if word == "of":
            return size * self._takes_of(start, stop)
        if word == "the":
            return int(size == 1 and last in GIVEN_NAMES and stop - start == 1 and self._word(start - 1) != "to")
        if word == "and":
            return int(size == 1 and self._takes_and(start, stop))
        return size * (word == "for" and last in _FOR_HEADS)

    def _takes_of(self, start: int, stop: int) -> bool:
        """Whether "of" continues a name, as in "Bank of Ghana" but not in "Ann Lee of Acme" or "Director of Acme"."""
        last = self._word(stop - 1)
        if last in NOBILITY or last in THING_HEADS or (last == "states" and stop - start == 2):
            return self._word(start) not in PLACES or stop - start > 1
        if last in ROLES or last in TITLES or last in CALENDAR or is_nationality(last) or last in PLACES:
            return False
        return stop - start == 1 and start > 0 and not self._tokens[start].text.isupper()

    def _takes_and(self, start: int, stop: int) -> bool:
        """Whether "and" continues a name, as in "the Food and Drug Administration"."""
        words = [token.word for token in self._tokens[start:stop]]
        end = stop + 2
        while self._continues(end):
            end += 1
        if "of" in words and words[0] in INSTITUTION_HEADS - {"university"}:
            return is_common(self._word(stop + 1)) and self._word(end - 1) not in THING_HEADS
        is_institution = end - stop > 2 and self._word(end - 1) in _FOR_HEADS
        words = words[1:] if len(words) == 2 and words[0] in PLACES else words
        is_first_half = len(words) == 1 and words[0] not in PLACES and not self._tokens[stop - 1].text.isupper()
        return is_institution and is_first_half and self._word(start - 1) == "the"

    def _has_year_before(self, start: int, stop: int) -> bool:
        year = self._word(start - 1)
        is_event = HEAD_TYPES.get(self._word(stop - 1)) == EVENT
        return (
            is_event and len(year) == 4 and year.isdigit() and self._word(start - 2) == "the" and self._follows(start)
        )


def is_capitalised(token: Token) -> bool:
    text = token.text
    if text[0].isupper():
        return text != "I" and not _MONEY.fullmatch(text) and "@" not in text and token.word not in _NEVER_IN_A_NAME
    return not text.islower() or text[0].isdigit() if _MIXED_CASE.fullmatch(text) else False


def is_quoted(tokens: list[Token], at: int) -> bool:
    """Whether a token opens a quotation in the middle of a clause, as a title does and speech does not."""
    if at == 1 and tokens[0].word == '"':
        closing = next((stop for stop in range(2, min(len(tokens) - 1, _LONGEST_TITLE)) if tokens[stop].word == '"'), 0)
        return bool(closing) and tokens[closing + 1].word in ("is", "was", "(")
    opens = at > 1 and tokens[at - 1].word in ('"', "'") and tokens[at - 1].end == tokens[at].start
    return opens and tokens[at - 2].word not in (",", ":", ".", "said") and tokens[at - 2].end < tokens[at - 1].start


def without_titles(tokens: list[Token], run: range) -> list[range]:
    """Split a run at a job title, so that "Acme Chief Executive Jane Doe" gives "Acme" and "Jane Doe"."""
    words = [tokens[at].word for at in run]
    titles = [at for at, word in enumerate(words) if word.removeprefix("ex-") in TITLES]
    if words[0] in NOBILITY and len(words) > 2 and words[1] != "of" and words[-1] not in THING_HEADS:
        return [run[1:]]
    if len(words) > 2 and words[-2] in GIVEN_NAMES and (words[-3] in ROLES or words[-3] in LABELS) and not titles:
        return [part for part in (run[:-3], run[-2:]) if part]
    if len(words) > 3 and not titles and _is_acronym(tokens[run[-3]]) and not any(map(is_common, words[-2:])):
        return [run[:-3], run[-2:]]
    if not titles or (words[-1] in THING_HEADS and words[-1] != "state"):
        return [run]
    first = last = titles[-1]
    after = words[last + 1 :]
    if words[last] in ("mrs", "miss") and len(after) == 1:
        return [run[last:]]
    if words[last] in ("general", "justice", "master") and all(map(is_common, after)) and not set(words) <= TITLES:
        return [run]
    if words[last] == "officer" and "chief" in words[:last]:
        first = words.index("chief")
    while first and (words[first - 1] in TITLES or words[first - 1] in ROLE_MODIFIERS):
        first -= 1
    return [part for part in (run[:first], run[last + 1 :]) if part]


def trimmed(tokens: list[Token], part: range) -> range:
    """Remove small words at either end, and a stray letter, a label or a nationality before the name."""
    while part and tokens[part.start].word in _NEVER_FIRST:
        part = part[1:]
    while part and tokens[part[-1]].word in _NEVER_LAST and not _is_acronym(tokens[part[-1]]):
        part = part[:-1]
    if part and part.stop < len(tokens) and (tokens[part[-1]].word, tokens[part.stop].word) in _NAMED_DAYS:
        part = part[:-1]
    if len(part) < 2:
        return part
    first, rest = tokens[part.start], [tokens[at].word for at in part[1:]]
    is_letter = len(first.text) == 1 and first.text not in "XZ" and rest[0].isalpha() and not is_common(rest[0])
    is_label = len(rest) > 1 and first.word in LABELS and first.text.isupper()
    is_label |= len(rest) == 2 and is_common(first.word) and not is_common(rest[1]) and _ends_a_post(tokens, part.start)
    is_occupation = first.word in STAFF or first.word.endswith("ologist")
    is_label |= len(rest) == 2 and is_occupation and THING_HEADS.isdisjoint(rest)
    is_personal = len(rest) > 1 and (rest[0] in GIVEN_NAMES or ("-" in first.word and not any(map(is_common, rest))))
    return (
        part[1:]
        if first.word.endswith("-year-old") or is_letter or is_label or (is_personal and is_nationality(first.word))
        else part
    )


def _ends_a_post(tokens: list[Token], at: int) -> bool:
    """Whether a word ends a job title, as "Sales" does in "Director of Sales Ann Lee"."""
    return at > 1 and tokens[at - 1].word == "of" and tokens[at - 2].word in ROLES and tokens[at - 2].text.istitle()


def _is_acronym(token: Token) -> bool:
    """Whether a token is two capital letters, as the job title is in "Acme MD Ann Lee"."""
    return len(token.text) == 2 and token.text.isalpha() and token.text.isupper()
