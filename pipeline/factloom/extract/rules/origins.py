"""Adjectives of nationality. One is a name only where it says what a named thing is, or it would join everything."""

from collections.abc import Iterator

from factloom.extract.findings import FoundName, Name
from factloom.extract.rules.claims import Claim
from factloom.extract.rules.descriptions import is_apposition
from factloom.extract.rules.grammar import is_finite, word_set
from factloom.extract.rules.kinds import is_kind
from factloom.extract.rules.nouns import NOUN_TYPES, PERSON, PERSON_NOUNS, PLACE
from factloom.extract.rules.roles import Lookup
from factloom.extract.rules.sketch import Sketch, is_content, noun_phrase_end
from factloom.extract.rules.vocabulary import NATIONALITIES, is_nationality
from factloom.text.encoding import one_line

_OF_NO_COUNTRY = word_set("""
    anglican arabic buddhist catholic christian democrat democratic hebrew hindi hindu islamic jew jewish latin muslim
    protestant republican tamil victorian
""")
# "A French teacher" may come from anywhere.
_SUBJECT_TAKERS = word_set("teacher professor student scholar translator speaker language restaurant word term name")
_MOST_MODIFIERS = 5


def find_origins(
    sketch: Sketch, lookup: Lookup, text: str, defined: Name | None, in_profile: bool
) -> Iterator[tuple[FoundName, Claim]]:
    """From "Ann is a Dutch painter", where Ann is `defined`, and in a profile from "the Dutch painter Ann"."""
    for first, stop in _adjectives(sketch):
        end = noun_phrase_end(sketch.words, stop)
        if sketch.word(stop) in _SUBJECT_TAKERS or sketch.word(stop)[:1] == "-":
            continue
        holder = defined if _is_in_definition(sketch, first) else None
        if not holder and in_profile and stop < end <= stop + _MOST_MODIFIERS:
            holder = _introduced(sketch, end, lookup) or _renamed(sketch, first, end, lookup)
        if holder:
            start, finish = sketch.offsets[first][0], sketch.offsets[stop - 1][1]
            origin = Name(one_line(text[start:finish]))
            is_personal = holder.type == PERSON or sketch.word(end - 1) in PERSON_NOUNS
            yield FoundName(start, finish, origin), Claim(holder, "nationality" if is_personal else "origin", origin)


def _adjectives(sketch: Sketch) -> Iterator[tuple[int, int]]:
    for at, word in enumerate(sketch.words):
        if (
            word.rpartition("-")[2] in NATIONALITIES
            and is_nationality(word)
            and _OF_NO_COUNTRY.isdisjoint(word.split("-"))
        ):
            is_second_word = sketch.word(at - 1) in ("north", "south", "east", "west", "sri", "puerto", "costa", "new")
            if not is_nationality(sketch.word(at + 1)) or sketch.word(at + 1) in _OF_NO_COUNTRY:
                yield at - (is_second_word and (sketch.word(at - 1) != "new" or word == "zealander")), at + 1


def _is_in_definition(sketch: Sketch, at: int) -> bool:
    """Whether a word is among the first modifiers after the sentence's first "is a"."""
    start = _before_modifiers(sketch, at)
    verbs = ("is", "was", "are", "were")
    is_first = not any(word in verbs for word in sketch.words[: max(0, start - 1)])
    is_owned = "'s" in sketch.words[at : noun_phrase_end(sketch.words, at) + 1]
    return sketch.word(start) in ("a", "an") and sketch.word(start - 1) in verbs and is_first and not is_owned


def _before_modifiers(sketch: Sketch, at: int) -> int:
    start = at - 1
    while start >= at - _MOST_MODIFIERS:
        word = sketch.word(start)
        if not (is_content(word) or word[:1] in ("#", "-") or word[:1].isdigit()) or word.endswith("ing"):
            break
        start -= 1
    return start


def _renamed(sketch: Sketch, at: int, end: int, lookup: Lookup) -> Name | None:
    """Ann in "Ann, a retired Dutch painter"."""
    article = _before_modifiers(sketch, at)
    name = sketch.word(article - 2)
    if sketch.word(article) not in ("a", "an") or sketch.word(article - 1) != "," or not name.startswith("@"):
        return None
    return lookup(name) if is_kind(sketch.word(end - 1)) and is_apposition(sketch, article - 2, article) else None


def _introduced(sketch: Sketch, at: int, lookup: Lookup) -> Name | None:
    noun = sketch.word(at - 1)
    at += sketch.word(at) == "of" and (noun == "state" or NOUN_TYPES.get(noun) == PLACE)
    following = sketch.word(at + 1)
    if not sketch.word(at).startswith("@") or not is_kind(noun) or noun in ("coach", "manager"):
        return None
    name = lookup(sketch.word(at))
    is_head = following != "'s" and (not is_content(following) or is_finite(following))
    return name if name and is_head and name.type in ("", NOUN_TYPES.get(noun, name.type)) else None
