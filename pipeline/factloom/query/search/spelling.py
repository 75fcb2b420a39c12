"""Mend a question's typos against the words that the passages hold."""

import re
from string import ascii_lowercase

from factloom.query.search.reading import Statistics
from factloom.text.terms import terms

_WORD = re.compile(r"\b[A-Za-z]{5,20}\b")
_MOST_MENDED = 4


def respelt(text: str, statistics: Statistics) -> dict[str, str]:
    """Each word that no passage holds, with the commonest one that is a single slip away."""
    unknown = [
        word for word in dict.fromkeys(_WORD.findall(text)) if terms(word) and not statistics.count(terms(word)[0])
    ]
    mended = {}
    for word in unknown[:_MOST_MENDED]:
        stems = {variant: found[0] for variant in _slips(word.lower()) if (found := terms(variant))}
        statistics.load(stems.values())
        # Several spellings share a stem, and the one with the same letters is likeliest.
        best = max(stems, key=lambda v: (statistics.count(stems[v]), sorted(v) == sorted(word.lower()), len(v), v))
        if statistics.count(stems[best]):
            mended[word] = best.capitalize() if word[0].isupper() else best
    return mended


def _slips(word: str) -> set[str]:
    """People seldom mistype a first letter, and changing it mostly gives another word."""
    slips = set()
    for at in range(1, len(word) + 1):
        head, tail = word[:at], word[at:]
        slips |= {head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]}
        slips |= {head + letter + rest for letter in ascii_lowercase for rest in (tail, tail[1:])}
    return slips - {word}
