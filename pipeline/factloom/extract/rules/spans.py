"""Decide which runs of capitalised words are names."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from factloom.extract.rules.furniture import is_fragment, is_furniture, is_headline
from factloom.extract.rules.grammar import (
    BASE_VERBS,
    CONJUNCTIONS,
    FUNCTION_WORDS,
    PREPOSITIONS,
    PRESENT_VERBS,
    is_finite,
    word_set,
)
from factloom.extract.rules.known_names import GIVEN_NAMES, PLACES
from factloom.extract.rules.lines import Line, Token
from factloom.extract.rules.nouns import ROLES, TITLES
from factloom.extract.rules.runs import SMALL_WORDS, Runs, is_capitalised, is_quoted
from factloom.extract.rules.trimming import trimmed, without_titles
from factloom.extract.rules.usage import ALSO_ACRONYMS, Usage, is_lone_name, is_start
from factloom.extract.rules.vocabulary import (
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
_STRAYS = INTERJECTIONS | CONJUNCTIONS | word_set("the an here there no this it he she we they")
_GREETINGS = word_set("merry_christmas new_year happy_new_year happy_birthday good_morning christmas_eve christmas_day")
_DEFINED = re.compile(r"[\"”*]* (?:\(|(?:is|was|are|were) (?:an?|the|one) )|, also ")
_NUMERAL = re.compile(r"[IVX]+|[A-WYZ]\.?|\d.*")


class Span(NamedTuple):
    """A name in a sentence: the positions of its tokens, and its text on one line."""

    first: int
    stop: int
    text: str


def find_spans(lines: list[Line], text: str, title: str | None) -> list[list[Span]]:
    """The names in each line. A headline's capitals mean nothing, so it gets only names that the prose has."""
    is_prose = [not is_headline(line) for line in lines]
    usage = Usage([line for line, prose in zip(lines, is_prose, strict=True) if prose], title or "")
    spans = [list(_in_prose(line, text, usage)) if prose else [] for line, prose in zip(lines, is_prose, strict=True)]
    spans = _with_title(lines, spans, text, title or "")
    known = {span.text for found in spans for span in found}
    return [
        sorted(found + list(_known_in(line, text, known, found, prose)))
        for line, found, prose in zip(lines, spans, is_prose, strict=True)
    ]


def _with_title(lines: list[Line], spans: list[list[Span]], text: str, title: str) -> list[list[Span]]:
    """A title that the first sentence goes on to define is one name, whatever its small words and its case."""
    name = split_qualifier(title)[0].removeprefix("The ")
    opening = next((line.sentence for line in lines if not line.is_heading), None)
    if not name or not opening or len(name.split()) > _LONGEST_NAME:
        return spans
    start = text[opening.start : opening.end].lstrip('"“*').removeprefix("The ")
    if not (start[1:].startswith(name[1:]) and _DEFINED.match(start, len(name))):
        return spans
    name = start[: len(name)]
    return [_with_name(line, found, text, name) for line, found in zip(lines, spans, strict=True)]


def _with_name(line: Line, spans: list[Span], text: str, name: str) -> list[Span]:
    start = text.find(name, line.label_end, line.sentence.end)
    inside = [at for at, token in enumerate(line.tokens) if start <= token.start and token.end <= start + len(name)]
    if start < 0 or not inside or (span := _span(line.tokens, range(inside[0], inside[-1] + 1), text)).text != name:
        return spans
    apart = [other for other in spans if other.stop <= span.first or other.first >= span.stop]
    is_within_another = any(other.first < span.first or other.stop > span.stop for other in set(spans) - set(apart))
    return spans if is_within_another else [*apart, span]


def _in_prose(line: Line, text: str, usage: Usage) -> Iterator[Span]:
    tokens = line.tokens
    is_loose = not line.speaker and is_fragment(tokens)
    for run in Runs(line, text):
        if tokens[run.start].start < line.label_end:
            continue
        if is_quoted(tokens, run.start) and len(run) > 1:
            parts = [run]
        else:
            run = _without_opener(tokens, run, usage)
            parts = [trimmed(tokens, part) for part in without_titles(tokens, run)] if run else []
        for part in parts:
            if part and _is_name(tokens, part, usage) and not (is_loose and is_furniture(tokens, part)):
                yield _span(tokens, part, text)
    if (before_colon := sum(token.start < line.label_end for token in tokens) - 1) > 0:
        yield _span(tokens, range(before_colon), text)


def _span(tokens: list[Token], part: range, text: str) -> Span:
    return Span(part.start, part.stop, one_line(text[tokens[part.start].start : tokens[part[-1]].end]))


def _without_opener(tokens: list[Token], run: range, usage: Usage) -> range:
    first = tokens[run.start]
    if (
        len(run) == 2
        and first.word in ("old", "young")
        and usage.capital[tokens[run[1]].text] > 10 * usage.capital[first.text]
    ):
        return run[1:]
    if not is_start(tokens, run.start):
        is_stray = (first.word in _STRAYS and not first.text.isupper()) or first.word in ("a", "o")
        return run[1:] if is_stray else run
    if first.word in GIVEN_NAMES or (first.text.isupper() and first.word in ALSO_ACRONYMS) or first.text[-1] == ".":
        return run
    if first.word in ("will", "may") and len(run) == 2 and tokens[-1].word != "?":
        return run
    if first.word in _OPENERS:
        is_part = len(run) > 1 and first.word in ("first", "long", "one") and not usage.is_proper(tokens[run[1]])
        return run if is_part or (first.word == "first" and usage.is_proper(first)) else run[1:]
    if len(run) == 1 or usage.is_proper(first):
        return run
    is_verb = first.word in BASE_VERBS or first.word in PRESENT_VERBS
    second = tokens[run[1]]
    is_label = first.word.removesuffix("s") in ROLES or (usage.is_ordinary(first) and second.word in GIVEN_NAMES)
    if is_verb and run.stop < len(tokens) and is_finite(tokens[run.stop].word):
        return run
    return run[1:] if is_verb or is_modifier(first.word) or (is_label and first.word not in TITLES) else run


def _is_name(tokens: list[Token], part: range, usage: Usage) -> bool:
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
    if all(token.text.isupper() for token in words) and _is_shouted(words, usage):
        return False
    if len(words) == 1:
        return is_lone_name(tokens, part.start, usage)
    return not all(
        token.word in LABELS or token.word in NUMBERS or token.word in SMALL_WORDS or _NUMERAL.fullmatch(token.text)
        for token in words
    )


def _is_shouted(words: list[Token], usage: Usage) -> bool:
    if len(words) == 1 and len(words[0].text) < 4:
        return words[0].word not in ALSO_ACRONYMS and usage.is_ordinary(words[0])
    is_long = sum(token.text.isalpha() and len(token.text) > _LONGEST_ACRONYM for token in words) == len(words)
    return is_long or any(usage.is_ordinary(token) for token in words if len(token.text) > 2)


def _known_in(line: Line, text: str, known: set[str], found: list[Span], is_prose: bool) -> Iterator[Span]:
    """Names that were settled elsewhere, where this line alone gave no reason to see one."""
    tokens = line.tokens
    taken = {at for span in found for at in range(span.first, span.stop)}
    if is_prose and not any(token.text in known and at not in taken for at, token in enumerate(tokens)):
        return
    for run in Runs(line, text):
        at = run.start
        while at < run.stop and taken.isdisjoint(run):
            spans = (_span(tokens, range(at, stop), text) for stop in range(min(run.stop, at + _LONGEST_NAME), at, -1))
            span = next((span for span in spans if span.text in known), None)
            if span and (span.stop - at > 1 or not is_common(tokens[at].word)) and not (is_prose and len(run) > 1):
                yield span
            at = span.stop if span else at + 1
