"""Words in any script, with their spans, and the inflected forms in which they may stand."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Generic, NamedTuple, TypeVar

from factloom.core.caches import shared_cache
from factloom.text.names import NAME_WORD, fold_name, is_unspaced

T = TypeVar("T")

_DIGITS_OR_LETTERS = re.compile(r"\d+|[^\d.+#]+")
_LONGEST_CLITICS = 3


class Word(NamedTuple):
    folded: str
    start: int
    end: int


def words_of(text: str) -> list[Word]:
    return [Word(_folded(match[0]), *match.span()) for match in NAME_WORD.finditer(text)]


@shared_cache(10_000)
def folded_words(name: str) -> tuple[str, ...]:
    return tuple(map(_folded, NAME_WORD.findall(name)))


def pieces_of(text: str) -> list[Word]:
    """Words, with digits set apart from letters as in "1er", and each group of digits by itself."""
    return [
        Word(_folded(piece[0]), *piece.span())
        for word in NAME_WORD.finditer(text)
        for piece in _DIGITS_OR_LETTERS.finditer(text, *word.span())
    ]


@shared_cache(100_000)
def _folded(word: str) -> str:
    return "and" if word == "&" else fold_name(word)


def is_form_of(base: str, word: str) -> bool:
    """Whether a folded word may be the base with another ending, or in Arabic or Hebrew with clitics before it.

    This goes by shape alone, so it needs no grammar, and it misses a form whose stem changes.
    """
    if base == word:
        return True
    if len(base) < 3 or len(word) < 3 or is_unspaced(base) or base[-1].isdigit():
        return False
    if unicodedata.bidirectional(base[0]) in ("R", "AL"):
        # A clitic can swallow the first letter of the article.
        stems = (base, base[1:]) if len(base) > 4 else (base,)
        if any(0 < len(word) - len(stem) <= _LONGEST_CLITICS and word.endswith(stem) for stem in stems):
            return True
        if word != base and len(word) == len(base) > 4 and word[1:] == base[1:]:
            return True
    if base[0] != word[0]:
        return False
    stem = _shared_start(base, word)
    lost, added = len(base) - stem, len(word) - stem
    if not lost:
        return added <= min(len(base) - 1, 5)
    return lost <= (2 if len(base) > 4 else 1) and added <= (3 if stem > 2 else 1) and not word[-1].isdigit()


def _shared_start(one: str, other: str) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(one), len(other)))


class Lexicon(Generic[T]):
    """Words and phrases with a meaning each, to be found among the pieces of a text."""

    def __init__(self, entries: Iterable[tuple[str, T]], *, inflects: bool) -> None:
        self._meanings: dict[tuple[str, ...], T] = {}
        for phrase, meaning in entries:
            if key := tuple(piece.folded for piece in pieces_of(phrase)):
                self._meanings.setdefault(key, meaning)
        self._longest = {key[0]: len(key) for key in sorted(self._meanings, key=len)}
        self._bases = [key[0] for key in self._meanings if len(key) == 1] if inflects else []

    def at(self, pieces: Sequence[str], start: int) -> tuple[T, int] | None:
        """The meaning of the longest entry that starts here, and where it stops."""
        longest = self._longest.get(pieces[start], 0) if start < len(pieces) else 0
        for stop in range(min(len(pieces), start + longest), start, -1):
            if (key := tuple(pieces[start:stop])) in self._meanings:
                return self._meanings[key], stop
        if start < len(pieces) and (bases := [base for base in self._bases if is_form_of(base, pieces[start])]):
            nearest = max(bases, key=lambda base: _shared_start(base, pieces[start]))
            return self._meanings[nearest,], start + 1
        return None
