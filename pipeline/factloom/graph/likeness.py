"""How likely two differently named things are to be one. The score only ranks merge candidates, and merges nothing."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz import fuzz
from rapidfuzz.distance import Levenshtein

from factloom.core.caches import shared_cache
from factloom.core.records import FormRow
from factloom.graph.forms import PERSON, numerals
from factloom.graph.generic import is_described
from factloom.text.names import initials
from factloom.text.terms import terms

# The least score at which `review` lists a pair, and the least at which an update has the model judge it.
WORTH_A_LOOK, WORTH_A_CALL = 0.35, 0.45
SAME_SPELLING = 0.95

_LIKE_SPELLING, _LIKE_WORD = 85, 80
_RELATED_MEANING, _CLOSE_MEANING, _SAME_MEANING = 0.5, 0.7, 0.9
# What is taken off the cosine where it is the only sign, and what each lesser sign adds or takes away.
_MEANING_ALONE, _STEP = 0.25, 0.1
_MOST_SHARED_NEIGHBOURS = 2


class NameMatch(NamedTuple):
    """What two names have in common.

    Attributes:
        overlap: From 0 for names with nothing in common to 1 for names that differ only in spacing.
        contrasts: Whether each is a proper name with a word that the other lacks, like two universities.
    """

    overlap: float
    contrasts: bool


def compare_names(one: FormRow, other: FormRow) -> NameMatch:
    if unspaced(one.key) == unspaced(other.key):
        return NameMatch(1.0, False)
    if _differ_by_a_slip(one.key, other.key):
        return NameMatch(SAME_SPELLING, False)
    if _is_acronym_of(one, other) or _is_acronym_of(other, one):
        return NameMatch(0.5, False)
    words, others = name_terms(_spaced_like(one.key, other.key)), name_terms(_spaced_like(other.key, one.key))
    fewer, more = sorted((len(words), len(others)))
    are_proper = not (is_described(one.name) or is_described(other.name))
    if set(words).isdisjoint(others):
        return NameMatch(0.0, are_proper)
    shared = min(_count_like(words, others), _count_like(others, words))
    # The last word is most often the head: an "Acme board" is a board, and is not Acme.
    has_one_head = _is_like(words[-1], others[-1])
    overlap = 0.4 * shared / fewer + 0.4 * shared / more + 0.1 * has_one_head
    return NameMatch(overlap, are_proper and shared < fewer)


def likeness(one: FormRow, other: FormRow, names: NameMatch, cosine: float, shared_neighbours: int) -> float:
    """Weigh the names, the cosine of the entities' vectors, and how many third names both have a fact with."""
    if names.contrasts and cosine < _SAME_MEANING:
        # "Bob Ray" may be "Robert Ray", but most such pairs are two things, so more than the names must agree.
        is_close = names.overlap > 0 if PERSON in (one.kind, other.kind) else cosine >= _CLOSE_MEANING
        if not (shared_neighbours and is_close):
            return 0.0
    score = max((names.overlap + cosine) / 2, cosine - _MEANING_ALONE)
    score += _STEP * min(shared_neighbours, _MOST_SHARED_NEIGHBOURS)
    # Each of these makes a merge less likely.
    score -= _STEP * sum(
        (
            bool(one.type and other.type and one.type != other.type),
            bool(numerals(one.key)) != bool(numerals(other.key)) and not is_described(one.name),
            any(not form.type and form.name.islower() for form in (one, other)),
        )
    )
    # Joining a thing that has no fact changes little, so such a pair waits behind the others.
    if score > WORTH_A_CALL and not (one.neighbours and other.neighbours):
        score = max(WORTH_A_CALL, score - _STEP)
    return max(score, WORTH_A_CALL) if names.overlap >= SAME_SPELLING else score


def could_be_one(names: NameMatch, cosine: float) -> bool:
    """A lenient test, for a pair in which a missed duplicate would end a fact that still holds."""
    if names.contrasts:
        return cosine >= (_RELATED_MEANING if names.overlap else _SAME_MEANING)
    return names.overlap > 0 or cosine >= _CLOSE_MEANING


def unspaced(key: str) -> str:
    return key.replace(" ", "")


def respellings(key: str) -> set[str]:
    """The keys that differ from this one by a space, or that lack some of its first or last words."""
    words = key.split()
    return {
        unspaced(key),
        *(key[:at] + (key[at + 1 :] if key[at] == " " else " " + key[at:]) for at in range(1, len(key))),
        *(" ".join(part) for at in range(1, len(words)) for part in (words[:at], words[at:])),
    }


@shared_cache(200_000)
def name_terms(key: str) -> Sequence[str]:
    """An initial is a word of a name, although search would drop it. The "s" of a possessive is not."""
    return [term for word in key.split() for term in terms(word) or ([word] if len(word) == 1 and word != "s" else [])]


def _is_acronym_of(short: FormRow, long: FormRow) -> bool:
    return short.name.isupper() and short.key in initials(long.key)


def _spaced_like(key: str, other: str) -> str:
    """Join each two words that the other key writes as one."""
    for first, second in pairwise(key.split()):
        if first + second in other and first + second in other.split():
            key = key.replace(f"{first} {second}", first + second)
    return key


def _differ_by_a_slip(key: str, other: str) -> bool:
    """Two long names can be close in spelling although a whole word differs, as Northern and Southern do."""
    if fuzz.ratio(key, other) < _LIKE_SPELLING:
        return False
    words, others = key.split(), other.split()
    if len(words) != len(others):
        return Levenshtein.distance(unspaced(key), unspaced(other)) == 1
    return all(fuzz.ratio(*pair) >= _LIKE_WORD for pair in zip(words, others, strict=True))


def _count_like(words: Sequence[str], others: Sequence[str]) -> int:
    return sum(any(_is_like(word, other) for other in others) for word in words)


def _is_like(word: str, other: str) -> bool:
    """Whether they are one word, allowing for an initial, an abbreviation, an ending or a slip."""
    if word[0] != other[0]:
        return False
    short, long = sorted((word, other), key=len)
    return short == long or (not short.isdigit() and (long.startswith(short) or fuzz.ratio(short, long) >= _LIKE_WORD))
