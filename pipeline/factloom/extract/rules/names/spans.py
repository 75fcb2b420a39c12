"""Decide which runs of capitalised words are names."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from factloom.extract.rules.names.candidates import (
    SMALL_WORDS,
    CapitalisedRuns,
    is_capitalised,
    is_quoted,
    trimmed,
    without_titles,
)
from factloom.extract.rules.names.capitals import (
    ALSO_ACRONYMS,
    CaseCounts,
    is_boilerplate,
    is_fragment,
    is_headline,
    is_lone_name,
    is_start,
)
from factloom.extract.rules.names.headings import heading_text, is_full_name
from factloom.extract.rules.tokens import Token, TokenizedSentence
from factloom.extract.rules.words.grammar import (
    BASE_VERBS,
    CONJUNCTIONS,
    FUNCTION_WORDS,
    PREPOSITIONS,
    PRESENT_VERBS,
    is_finite,
    word_set,
)
from factloom.extract.rules.words.known_names import GIVEN_NAMES, PLACES
from factloom.extract.rules.words.nouns import ROLES, TITLES
from factloom.extract.rules.words.vocabulary import (
    INTERJECTIONS,
    LABELS,
    NUMBERS,
    is_common,
    is_modifier,
    is_nationality,
)
from factloom.text.encoding import one_line
from factloom.text.names import split_qualifier

_LONGEST_NAME = 9
_LONGEST_ACRONYM = 6
_OPENERS = FUNCTION_WORDS | INTERJECTIONS | word_set("fellow former late longtime best")
_NEVER_LEADING = INTERJECTIONS | CONJUNCTIONS | word_set("the an here there no this it he she we they")
_GREETINGS = word_set("merry_christmas new_year happy_new_year happy_birthday good_morning christmas_eve christmas_day")
_DEFINED = re.compile(r"[\"”*]* (?:\(|(?:is|was|are|were) (?:an?|the|one) )|, also ")
_NUMERAL = re.compile(r"[IVX]+|[A-WYZ]\.?|\d.*")


class Span(NamedTuple):
    """A name in a sentence: the positions of its tokens, and its text on one line."""

    first: int
    stop: int
    text: str


def find_spans(sentences: list[TokenizedSentence], text: str, title: str | None) -> list[list[Span]]:
    """Return the names in each sentence. A headline's capitals mean nothing, so it gets only names from the prose."""
    is_prose = [not is_headline(sentence) for sentence in sentences]
    counts = CaseCounts([sentence for sentence, prose in zip(sentences, is_prose, strict=True) if prose], title or "")
    spans = [
        list(_in_prose(sentence, text, counts)) if prose else []
        for sentence, prose in zip(sentences, is_prose, strict=True)
    ]
    spans = _with_title(sentences, spans, text, title or "")
    known = {span.text for found in spans for span in found}
    # A heading such as "Laura Quill" is a name if the text goes on to speak of "Laura".
    headings = (heading_text(sentence, text) for sentence in sentences if sentence.is_heading)
    given = {name for name in known if name.lower() in GIVEN_NAMES}
    known |= {heading for heading in headings if heading.partition(" ")[0] in given and is_full_name(heading)}
    return [
        sorted(found + list(_known_in(sentence, text, known, found, prose)))
        for sentence, found, prose in zip(sentences, spans, is_prose, strict=True)
    ]


def _with_title(sentences: list[TokenizedSentence], spans: list[list[Span]], text: str, title: str) -> list[list[Span]]:
    """A title that the first sentence goes on to define is one name, whatever its small words and its case."""
    name = split_qualifier(title)[0].removeprefix("The ")
    opening = next((sentence.bounds for sentence in sentences if not sentence.is_heading), None)
    if not name or not opening or len(name.split()) > _LONGEST_NAME:
        return spans
    start = text[opening.start : opening.end].lstrip('"“*').removeprefix("The ")
    if not (start[1:].startswith(name[1:]) and _DEFINED.match(start, len(name))):
        return spans
    name = start[: len(name)]
    return [_with_name(sentence, found, text, name) for sentence, found in zip(sentences, spans, strict=True)]


def _with_name(sentence: TokenizedSentence, spans: list[Span], text: str, name: str) -> list[Span]:
    start = text.find(name, sentence.label_end, sentence.bounds.end)
    inside = [at for at, token in enumerate(sentence.tokens) if start <= token.start and token.end <= start + len(name)]
    if start < 0 or not inside or (span := _span(sentence.tokens, range(inside[0], inside[-1] + 1), text)).text != name:
        return spans
    apart = [other for other in spans if other.stop <= span.first or other.first >= span.stop]
    is_within_another = any(other.first < span.first or other.stop > span.stop for other in set(spans) - set(apart))
    return spans if is_within_another else [*apart, span]


def _in_prose(sentence: TokenizedSentence, text: str, counts: CaseCounts) -> Iterator[Span]:
    tokens = sentence.tokens
    is_loose = not sentence.speaker and is_fragment(tokens)
    for run in CapitalisedRuns(sentence, text):
        if tokens[run.start].start < sentence.label_end:
            continue
        if is_quoted(tokens, run.start) and len(run) > 1:
            parts = [run]
        else:
            run = _without_opener(tokens, run, counts)
            parts = [trimmed(tokens, part) for part in without_titles(tokens, run)] if run else []
        for part in parts:
            if part and _is_name(tokens, part, counts) and not (is_loose and is_boilerplate(tokens, part)):
                yield _span(tokens, part, text)
    if (before_colon := sum(token.start < sentence.label_end for token in tokens) - 1) > 0:
        yield _span(tokens, range(before_colon), text)


def _span(tokens: list[Token], part: range, text: str) -> Span:
    return Span(part.start, part.stop, one_line(text[tokens[part.start].start : tokens[part[-1]].end]))


def _without_opener(tokens: list[Token], run: range, counts: CaseCounts) -> range:
    first = tokens[run.start]
    if (
        len(run) == 2
        and first.word in ("old", "young")
        and counts.capital[tokens[run[1]].text] > 10 * counts.capital[first.text]
    ):
        return run[1:]
    if not is_start(tokens, run.start):
        is_stray = (first.word in _NEVER_LEADING and not first.text.isupper()) or first.word in ("a", "o")
        return run[1:] if is_stray else run
    if first.word in GIVEN_NAMES or (first.text.isupper() and first.word in ALSO_ACRONYMS) or first.text[-1] == ".":
        return run
    if first.word in ("will", "may") and len(run) == 2 and tokens[-1].word != "?":
        return run
    if first.word in _OPENERS:
        is_part = len(run) > 1 and first.word in ("first", "long", "one") and not counts.is_proper(tokens[run[1]])
        return run if is_part or (first.word == "first" and counts.is_proper(first)) else run[1:]
    if len(run) == 1 or counts.is_proper(first):
        return run
    is_verb = first.word in BASE_VERBS or first.word in PRESENT_VERBS
    second = tokens[run[1]]
    is_label = first.word.removesuffix("s") in ROLES or (counts.is_ordinary(first) and second.word in GIVEN_NAMES)
    if is_verb and run.stop < len(tokens) and is_finite(tokens[run.stop].word):
        return run
    return run[1:] if is_verb or is_modifier(first.word) or (is_label and first.word not in TITLES) else run


def _is_name(tokens: list[Token], part: range, counts: CaseCounts) -> bool:
    words = tokens[part.start : part.stop]
    phrase = " ".join(token.word for token in words)
    following = tokens[part.stop].word if part.stop < len(tokens) else ""
    if len(part) > _LONGEST_NAME or following == "n't" or not any(map(is_capitalised, words)):
        return False
    if is_nationality(phrase):
        is_a_noun = not following[:1].isalnum() and not following.startswith(("-", "'"))
        is_a_noun |= following in PREPOSITIONS
        return is_a_noun and tokens[part.start - 1].word in ("in", "into", "speaks", "spoke") and part.start > 0
    if phrase in _GREETINGS or (len(words) == 2 and words[0].word == words[1].word):
        return False
    if len(words) == 2 and (words[0].word in ROLES or words[0].word in ("series", "group")) and len(words[1].word) == 1:
        return False
    if phrase in PLACES:
        return phrase != "us" or words[0].text.isupper()
    if all(token.text.isupper() for token in words) and _is_shouted(words, counts):
        return False
    if len(words) == 1:
        return is_lone_name(tokens, part.start, counts)
    return not all(
        token.word in LABELS or token.word in NUMBERS or token.word in SMALL_WORDS or _NUMERAL.fullmatch(token.text)
        for token in words
    )


def _is_shouted(words: list[Token], counts: CaseCounts) -> bool:
    if len(words) == 1 and len(words[0].text) < 4:
        return words[0].word not in ALSO_ACRONYMS and counts.is_ordinary(words[0])
    is_long = sum(token.text.isalpha() and len(token.text) > _LONGEST_ACRONYM for token in words) == len(words)
    return is_long or any(counts.is_ordinary(token) for token in words if len(token.text) > 2)


def _known_in(
    sentence: TokenizedSentence, text: str, known: set[str], found: list[Span], is_prose: bool
) -> Iterator[Span]:
    """Find names that are known from other sentences, where this one alone gave no reason to see a name."""
    tokens = sentence.tokens
    taken = {at for span in found for at in range(span.first, span.stop)}
    if is_prose and not any(token.text in known and at not in taken for at, token in enumerate(tokens)):
        return
    for run in CapitalisedRuns(sentence, text):
        at = run.start
        while at < run.stop and taken.isdisjoint(run):
            spans = (_span(tokens, range(at, stop), text) for stop in range(min(run.stop, at + _LONGEST_NAME), at, -1))
            span = next((span for span in spans if span.text in known), None)
            if span and (span.stop - at > 1 or not is_common(tokens[at].word)) and not (is_prose and len(run) > 1):
                yield span
            at = span.stop if span else at + 1
