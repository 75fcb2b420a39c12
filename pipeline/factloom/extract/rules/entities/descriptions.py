"""Find what a sentence says about a name: its description, its type and its aliases."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from factloom.extract.rules.masking import DATE, NAME, MaskedSentence, is_content, noun_phrase_end
from factloom.extract.rules.words.grammar import ARTICLES, AUXILIARIES, DETERMINERS, PREPOSITIONS, is_finite, word_set
from factloom.extract.rules.words.nouns import (
    KIN,
    NOUN_TYPES,
    ORGANIZATION,
    PERSON,
    PERSON_NOUNS,
    PLACE,
    ROLES,
    TITLES,
    is_informative,
)
from factloom.text.encoding import one_line
from factloom.text.names import HONORIFICS, initials, name_key

_ASIDE = r"(?:\( [^()]* \) )?"
_DEFINITION = re.compile(rf"(?<= )({NAME}) {_ASIDE}(?:, [^,]* , )?(?:is|was) (?=(?:an?|the) )")
_APPOSITION = re.compile(rf"(?<= )({NAME}) {_ASIDE}, ")
_ALIAS = re.compile(
    rf"(?<= )({NAME}) (?:[,(]|(?:, which )?is) (?:(?:(?:also|better|commonly|often) (?:known|referred to) as"
    rf"|known as|also called|aka|nicknamed|code-?named|short for|abbreviated(?: as| to)?) )(?:the )?({NAME}) (?!'s)"
)
_BRACKETED = re.compile(rf"(?<= )({NAME}) \( (?:the )?({NAME}) [),;]")
_TYPE_CUES = [
    (re.compile(pattern), type)
    for pattern, type in (
        (rf"(?<!of)(?<!in) ({NAME}) (?:\( born|\( {DATE} [-—] {DATE} \) was an?) ", PERSON),
        (rf"(?<!of)(?<!in) ({NAME}) (?:was born (?:on|in) {DATE}|married|graduated|, \d\d ,) ", PERSON),
        (rf" (?:based|headquartered|born|lives|lived|living|died|located|situated) in ({NAME}) (?!'s)", PLACE),
        (rf" (?:city|town|village|province|county|island) of ({NAME}) (?!'s)", PLACE),
        (rf" (?:ceo|chief executive|cfo|cto|employee|subsidiary) (?:of|at) (?:the )?({NAME}) (?!'s)", ORGANIZATION),
        (
            rf"(?<!appointed)(?<!named)(?<!made) ({NAME}) (?:'s )?(?:ceo|chief executive|cfo|cto|is headquartered) ",
            ORGANIZATION,
        ),
        (rf" (?:company|startup|firm|band|retailer) ({NAME}) (?!'s)", ORGANIZATION),
    )
]
_VAGUE_HEADS = word_set("bit lot one way thing same case time result reason example best")


class Description(NamedTuple):
    """A noun phrase that says what a name is, with its head noun and whether it is worth showing."""

    name: str
    phrase: str
    head: str
    is_informative: bool


def find_descriptions(masked: MaskedSentence, text: str) -> Iterator[Description]:
    """Find descriptions of the forms "Ann is an engineer" and "Ann, an engineer,"."""
    if masked.word(len(masked.words) - 1) == "?":
        return
    for pattern in (_DEFINITION, _APPOSITION):
        for match in pattern.finditer(masked.text):
            at, start = masked.position(match.start()), masked.position(match.end())
            is_sound = not _is_governed(masked, at) if pattern is _DEFINITION else is_apposition(masked, at, start)
            if is_sound and (found := describe(masked, start, text)):
                yield Description(masked.span(match[1]).text, *found)


def describe(masked: MaskedSentence, start: int, text: str) -> tuple[str, str, bool] | None:
    """Return the noun phrase at a position with any "of" phrase after it, its head, and whether it is informative."""
    words = masked.words
    first = start + (masked.word(start) in DETERMINERS)
    stop = noun_phrase_end(words, first)
    head = masked.word(stop - 1)
    if stop == first or head in _VAGUE_HEADS or masked.word(stop) == "'s":
        return None
    if masked.word(stop) in (",", "and") and head not in NOUN_TYPES and head not in ROLES:
        # "A witty, fast game": the first words were adjectives.
        further = noun_phrase_end(words, stop + 1)
        if further > stop + 2 and not is_finite(words[stop + 1]):
            stop, head = further, words[further - 1]
    if masked.word(stop) == "of":
        inner = stop + 1 + (masked.word(stop + 1) in DETERMINERS)
        end = inner + 1 if masked.word(inner).startswith("@") else noun_phrase_end(words, inner)
        stop = end if end > inner and masked.word(end) != "'s" else stop
    phrase = one_line(re.sub(r"[*_`\[\]]", "", text[masked.offsets[start][0] : masked.offsets[stop - 1][1]]))
    is_cut = (
        "of" in words[start:stop]
        and masked.word(stop) == "and"
        and is_content(words[stop - 1])
        and is_content(masked.word(stop + 1))
    )
    return phrase, head, not is_cut and is_informative(words[start:stop], head, masked.word(stop))


def _is_governed(masked: MaskedSentence, at: int) -> bool:
    """Whether a name only ends a longer phrase, as Acme does in "the head of Acme"."""
    before = masked.word(at - 1 - (masked.word(at - 1) == "the"))
    return before in PREPOSITIONS or before in ("and", "or", "if", "whether") or (before == "," and at > 3)


def is_apposition(masked: MaskedSentence, at: int, start: int) -> bool:
    """Whether the phrase at `start` renames the name at `at`, and is not the subject of the next clause."""
    words = masked.words
    first = start + (masked.word(start) in DETERMINERS)
    stop = noun_phrase_end(words, first)
    if (
        masked.word(start + 1) == "-based"
        or stop == first
        or (masked.word(start) not in ARTICLES and words[stop - 1] not in ROLES)
    ):
        return False
    before = masked.word(at - 1 - (masked.word(at - 1) == "the"))
    if before in PREPOSITIONS and not any(map(is_finite, words[:at])):
        return False
    if before in ("of", "in", "at", ",") and (words[stop - 1] in PERSON_NOUNS or words[stop - 1] in ("player", "star")):
        return False
    following = masked.word(stop)
    if first == start and words[stop - 1] in KIN and following not in ("of", "to"):
        return False
    if following in AUXILIARIES or following.startswith("@"):
        return False
    if is_finite(following):
        return masked.word(stop + 1) in ("by", "in") and masked.word(start) != "the"
    return masked.word(start) != "the" or words[stop - 1] in ROLES or words[stop - 1] in NOUN_TYPES


def find_types(masked: MaskedSentence) -> Iterator[tuple[str, str]]:
    """Yield each name with the type that the words around it suggest."""
    tokens = masked.sentence.tokens
    for span in masked.spans:
        before = tokens[span.first - 1].word if span.first else ""
        following = tokens[span.stop].word if span.stop < len(tokens) else ""
        modifies_a_noun = is_content(following) and not is_finite(following)
        is_titled = before in TITLES or NOUN_TYPES.get(before) == PERSON
        if (
            before in HONORIFICS
            or tokens[span.first].start < masked.sentence.label_end
            or (is_titled and not modifies_a_noun and before not in ("general", "master", "speaker", "leader", "man"))
        ):
            yield span.text, PERSON
    for pattern, type in _TYPE_CUES:
        for match in pattern.finditer(masked.text):
            following = masked.word(masked.position(match.end()))
            if match.end(1) + 1 < match.end() or not is_content(following) or is_finite(following):
                yield masked.span(match[1]).text, type


def find_aliases(masked: MaskedSentence) -> Iterator[tuple[str, str]]:
    """Yield pairs of an alias and the name that it stands for."""
    for match in _ALIAS.finditer(masked.text):
        yield masked.span(match[2]).text, masked.span(match[1]).text
    for match in _BRACKETED.finditer(masked.text):
        short, full = sorted((masked.span(match[1]).text, masked.span(match[2]).text), key=len)
        if _abbreviates(short, full):
            yield short, full


def _abbreviates(short: str, full: str) -> bool:
    key = name_key(short)
    if " " in key or sum(map(str.isupper, short)) < 2 or key[0] != full[0].lower():
        return False
    letters = iter(full.lower())
    return key in initials(name_key(full)) or (" " in full and all(letter in letters for letter in key))
