"""Facts in how one name is attached to another: "Oslo-based Acme", "Bergen, Norway", "Ann Lee's novel Tides"."""

import re
from collections.abc import Iterator

from factloom.extract.findings import Name
from factloom.extract.rules.cast import Cast
from factloom.extract.rules.claims import Claim
from factloom.extract.rules.grammar import PREPOSITIONS, is_finite, word_set
from factloom.extract.rules.known_names import COUNTRIES, PLACES, PLACES_OR_PEOPLE
from factloom.extract.rules.nouns import EVENT, INSTITUTION_HEADS, NOUN_TYPES, ORGANIZATION, PERSON, PLACE, WORK
from factloom.extract.rules.roles import Lookup, ends_a_phrase
from factloom.extract.rules.sketch import NAME, Sketch, is_content, noun_phrase_end
from factloom.extract.rules.vocabulary import COMPASS, is_common

_NEIGHBOURS = re.compile(rf"(?<= )(?=({NAME}) ((?:[^@ ]+ ){{1,5}}?)({NAME}) )")
_SITES = INSTITUTION_HEADS | word_set(
    """
    abbey arena building campus cemetery center centre chapel church gallery garden gardens hall hotel house library
    monument palace park square station studio studios temple theatre theater tower zoo
"""
)
_BEFORE_AN_ADDRESS = word_set("in at near of from to")
_REPORTING = word_set("reported reports said says told wrote writes")
_LONGEST_ADDRESS = 4


def find_attachments(sketch: Sketch, lookup: Lookup, cast: Cast) -> Iterator[Claim]:
    for match in _NEIGHBOURS.finditer(sketch.text):
        first, second, between = lookup(match[1]), lookup(match[3]), match[2].split()
        at = sketch.position(match.start())
        following = sketch.word(at + len(between) + 2)
        if first and second and following == "-based" and _is_described(sketch, at, between):
            yield Claim(first, "lives_in" if first.type == PERSON else "headquartered_in", second)
        if (
            not first
            or not second
            or following == "-"
            or following[:1].isdigit()
            or not (ends_a_phrase(following) or is_finite(following))
        ):
            continue
        if between == [","]:
            claim = Claim(first, "located_in", second) if _is_address(sketch, at, first, second) else None
        elif between == ["'s"] and not second.type and following in _REPORTING and first.type != PERSON:
            claim = Claim(second, "affiliated_with", first)
        elif between == ["'s"] and second.type != PERSON and not cast.stands_alone(sketch.span(match[1]).text):
            claim = _attachment(first, between, second) if first.type == PLACE else None
        else:
            claim = _attachment(first, between, second)
        if claim:
            yield claim


def _is_described(sketch: Sketch, at: int, between: list[str]) -> bool:
    """ "Acme, a small Oslo-based firm", and not "a Linux-based phone"."""
    start = at + len(between) + 3
    noun = sketch.word(noun_phrase_end(sketch.words, start) - 1)
    is_named_again = between[0] in (",", "is") and between[1:2] in (["a"], ["an"]) and all(map(is_content, between[2:]))
    is_place = _plain(Name(sketch.span(sketch.word(start - 2)).text)) in PLACES | PLACES_OR_PEOPLE
    is_governed = sketch.word(at - 1) in ("of", "at", "in", "for")
    return is_named_again and is_place and not is_governed and NOUN_TYPES.get(noun) in (PERSON, ORGANIZATION)


def _attachment(first: Name, between: list[str], second: Name) -> Claim | None:
    link, *rest = between
    are_modifiers = all((is_content(word) and not is_finite(word)) or word[0] == "#" for word in rest)
    if link == "-based" and first.type in (PLACE, "") and are_modifiers:
        relation = "lives_in" if second.type == PERSON else "headquartered_in"
        return Claim(second, relation, first)
    if link == "'s" and are_modifiers and not is_finite("".join(rest[:1])):
        return _possession(first, rest, second)
    if link in ("side", "club") and not rest and first.type in (ORGANIZATION, "") and second.type != PERSON:
        return Claim(second, "plays_in", first)
    if link in ("state", "province", "city", "town") and rest == ["of"] and first.type == PLACE:
        return Claim(second, "located_in", first)
    if not all(word == "the" or word in COMPASS for word in rest):
        return None
    if link == "in" and second.type in (PLACE, "") and _is_sited(first, second):
        return Claim(first, "held_in" if first.type == EVENT else "located_in", second)
    if link == "by" and not rest and first.type in (WORK, "") and second.type == PERSON:
        return Claim(first, "created_by", second)
    if link == "of" and first.type == PERSON and second.type != PERSON:
        return Claim(first, "comes_from" if second.type == PLACE else "affiliated_with", second)
    if link == "of" and first.type == second.type == PLACE and _plain(first) not in COUNTRIES:
        return Claim(first, "located_in", second)
    return None


def _possession(owner: Name, nouns: list[str], owned: Name) -> Claim | None:
    """A bare possessive may mean anything from "makes" to "plays in", so it gives only a loose link."""
    if nouns:
        is_work = NOUN_TYPES.get(nouns[-1]) == WORK or nouns[-1] in ("play", "story", "series", "game")
        return Claim(owned, "created_by", owner) if is_work and owner.type != PLACE else None
    if is_common(owner.text.lower()) or is_common(owned.text.lower()):
        return None
    if owner.type == PLACE and owned.type in (PLACE, ORGANIZATION):
        return Claim(owned, "located_in", owner)
    if owned.type == PERSON:
        return Claim(owned, "affiliated_with", owner) if owner.type != PERSON else None
    is_titled = " " in owned.text or not owned.text.istitle()
    if owner.type == PERSON and not is_titled:
        return Claim(owned, "associated_with", owner)
    return Claim(owner, "has", owned) if is_titled and owner.type != PLACE else None


def _is_sited(thing: Name, place: Name) -> bool:
    """ "Acme in Oslo" may only say where someone met Acme. A school or a valley stays where it is."""
    if thing.type == PLACE:
        is_wider = _plain(place) in COUNTRIES or _plain(thing) not in PLACES
        return _plain(thing) not in COUNTRIES and is_wider and (place.type == PLACE or " " not in place.text)
    is_fixed = thing.type == EVENT or not _SITES.isdisjoint(thing.text.lower().split())
    is_plain = place.text.istitle() and (" " not in place.text or not any(map(is_common, place.text.lower().split())))
    return is_fixed and " " in thing.text and (place.type == PLACE or is_plain)


def _plain(name: Name) -> str:
    return name.text.lower().replace(".", "")


def _opens_a_sentence(sketch: Sketch, at: int) -> bool:
    """Whether a name ends a leading phrase, so that the one after the comma may be the subject."""
    return at < 2 or (sketch.word(0) in PREPOSITIONS and not any(map(is_finite, sketch.words[:at])))


def _is_address(sketch: Sketch, at: int, inner: Name, outer: Name) -> bool:
    """ "in Bergen, Norway", and not a list of places or "In Bergen, Norway won"."""
    is_sited = inner.type in (PLACE, "") or (outer.type == PLACE and _is_sited(inner, outer))
    if outer.type not in (PLACE, "") or not is_sited or _plain(inner) in COUNTRIES:
        return False
    start, stop = at, at + 3
    while sketch.word(start - 1) == "," and sketch.word(start - 2).startswith("@"):
        start -= 2
    while sketch.word(stop) == "," and sketch.word(stop + 1).startswith("@"):
        stop += 2
    after = [word for word in sketch.words[stop : stop + 4] if word not in (",", "the")]
    is_list = stop - start >= 2 * _LONGEST_ADDRESS or (
        after[:1] in (["and"], ["or"]) and "".join(after[1:2])[:1] == "@"
    )
    if is_list or (is_finite(sketch.word(stop)) and _opens_a_sentence(sketch, start)):
        return False
    is_famous = _plain(inner) in PLACES
    if not outer.type:
        ends_there = sketch.word(stop) in (".", ")", ";", "in", "on") and start > 1
        return ends_there and sketch.word(start - 1) in ("in", "near") and not is_famous and " " not in outer.text
    is_introduced = not _BEFORE_AN_ADDRESS.isdisjoint(sketch.words[max(0, start - 2) : start])
    ends_in_a_country = sketch.span(sketch.word(stop - 1)).text.lower().replace(".", "") in COUNTRIES
    return is_introduced and not (is_famous and stop - start > 3 and not ends_in_a_country)
