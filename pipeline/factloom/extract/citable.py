"""Mend a passage's sentences for a model to cite, where English punctuation misleads.

The passage keeps its bounds, since stored passages and search indexes rest on them.
"""

import re
import unicodedata
from collections.abc import Iterator

from factloom.text.languages import ENGLISH, language_of
from factloom.text.locales import scale_words, time_words
from factloom.text.names import fold_name
from factloom.text.sentences import Break, Sentence
from factloom.text.words import pieces_of

_FIGURE_AND_POINT = re.compile(r"(?:\s[0-3]?\d|\d\s([^\W\d]{3}))\.$")
_MARK_AND_SPACE = re.compile(r"([^\w\s\x00-\x7f])\s+(?=\S)")
_NAME_OF_A_STOP = re.compile("DANDA|FULL STOP|(?<!INVERTED )QUESTION MARK")


def citable_sentences(text: str, passage: list[Sentence]) -> list[Sentence]:
    sentences: list[Sentence] = []
    for sentence in passage:
        if sentences and _is_cut_in_a_figure(text, passage, sentences[-1], sentence):
            sentences[-1] = sentences[-1]._replace(end=sentence.end)
        else:
            sentences.append(sentence)
    return [part for sentence in sentences for part in _at_other_stops(text, sentence)]


def _is_cut_in_a_figure(text: str, passage: list[Sentence], first: Sentence, second: Sentence) -> bool:
    """German and other languages write "am 1. April" and "3 Mio. Euro", where the point ends no sentence."""
    ending = _FIGURE_AND_POINT.search(text, first.start, first.end)
    if second.after != Break.SENTENCE or not ending:
        return False
    language = language_of(text[passage[0].start : passage[-1].end])
    if language == ENGLISH:
        return False
    if ending[1]:
        return scale_words(language).at([fold_name(ending[1])], 0) is not None
    word = time_words(language).at([piece.folded for piece in pieces_of(text[second.start : second.end])], 0)
    return word is not None and word[0].kind.endswith("month")


def _at_other_stops(text: str, sentence: Sentence) -> Iterator[Sentence]:
    """Cut at the full stops and question marks of other scripts, such as Hindi's danda."""
    for mark in _MARK_AND_SPACE.finditer(text, sentence.start, sentence.end):
        if _NAME_OF_A_STOP.search(unicodedata.name(mark[1], "")):
            yield sentence._replace(end=mark.end(1))
            sentence = Sentence(mark.end(), sentence.end, Break.SENTENCE)
    yield sentence
