"""Find facts in how one name is attached to another, as in "Oslo-based Acme" and "Ann Lee's novel Tides"."""

import re
from collections.abc import Iterator

from factloom.extract.findings import Name
from factloom.extract.rules.entities.document import Entities
from factloom.extract.rules.facts.roles import Lookup, ends_a_phrase
from factloom.extract.rules.facts.triples import Triple
from factloom.extract.rules.masking import NAME, MaskedSentence, is_content, noun_phrase_end
from factloom.extract.rules.words.grammar import PREPOSITIONS, is_finite, word_set
from factloom.extract.rules.words.known_names import COUNTRIES, PLACES, PLACES_OR_PEOPLE
from factloom.extract.rules.words.nouns import EVENT, INSTITUTION_HEADS, NOUN_TYPES, ORGANIZATION, PERSON, PLACE, WORK
from factloom.extract.rules.words.vocabulary import COMPASS, is_common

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


def find_attachments(masked: MaskedSentence, lookup: Lookup, entities: Entities) -> Iterator[Triple]:
    for match in _NEIGHBOURS.finditer(masked.text):
        first, second, between = lookup(match[1]), lookup(match[3]), match[2].split()
        at = masked.position(match.start())
        following = masked.word(at + len(between) + 2)
        if first and second and following == "-based" and _is_described(masked, at, between):
            yield Triple(first, "lives_in" if first.type == PERSON else "headquartered_in", second)
        if (
            not first
            or not second
            or following == "-"
            or following[:1].isdigit()
            or not (ends_a_phrase(following) or is_finite(following))
        ):
            continue
        if between == [","]:
            triple = Triple(first, "located_in", second) if _is_address(masked, at, first, second) else None
        elif between == ["'s"] and not second.type and following in _REPORTING and first.type != PERSON:
            triple = Triple(second, "affiliated_with", first)
        elif between == ["'s"] and second.type != PERSON and not entities.stands_alone(masked.span(match[1]).text):
            triple = _attachment(first, between, second) if first.type == PLACE else None
        else:
            triple = _attachment(first, between, second)
        if triple:
            yield triple


def _is_described(masked: MaskedSentence, at: int, between: list[str]) -> bool:
    """Whether "-based" says where a name is, as in "Acme, an Oslo-based firm" but not "a Linux-based phone"."""
    start = at + len(between) + 3
    noun = masked.word(noun_phrase_end(masked.words, start) - 1)
    is_named_again = between[0] in (",", "is") and between[1:2] in (["a"], ["an"]) and all(map(is_content, between[2:]))
    is_place = _plain(Name(masked.span(masked.word(start - 2)).text)) in PLACES | PLACES_OR_PEOPLE
    is_governed = masked.word(at - 1) in ("of", "at", "in", "for")
    return is_named_again and is_place and not is_governed and NOUN_TYPES.get(noun) in (PERSON, ORGANIZATION)


def _attachment(first: Name, between: list[str], second: Name) -> Triple | None:
    link, *rest = between
    are_modifiers = all((is_content(word) and not is_finite(word)) or word[0] == "#" for word in rest)
    if link == "-based" and first.type in (PLACE, "") and are_modifiers:
        relation = "lives_in" if second.type == PERSON else "headquartered_in"
        return Triple(second, relation, first)
    if link == "'s" and are_modifiers and not is_finite("".join(rest[:1])):
        return _possession(first, rest, second)
    if link in ("side", "club") and not rest and first.type in (ORGANIZATION, "") and second.type != PERSON:
        return Triple(second, "plays_in", first)
    if link in ("state", "province", "city", "town") and rest == ["of"] and first.type == PLACE:
        return Triple(second, "located_in", first)
    if not all(word == "the" or word in COMPASS for word in rest):
        return None
    if link == "in" and second.type in (PLACE, "") and _is_sited(first, second):
        return Triple(first, "held_in" if first.type == EVENT else "located_in", second)
    if link == "by" and not rest and first.type in (WORK, "") and second.type == PERSON:
        return Triple(first, "created_by", second)
    if link == "of" and first.type == PERSON and second.type != PERSON:
        return Triple(first, "comes_from" if second.type == PLACE else "affiliated_with", second)
    if link == "of" and first.type == second.type == PLACE and _plain(first) not in COUNTRIES:
        return Triple(first, "located_in", second)
    return None


def _possession(owner: Name, nouns: list[str], owned: Name) -> Triple | None:
    """A bare possessive may mean anything from "makes" to "plays in", so it gives only a loose link."""
    if nouns:
        is_work = NOUN_TYPES.get(nouns[-1]) == WORK or nouns[-1] in ("play", "story", "series", "game")
        return Triple(owned, "created_by", owner) if is_work and owner.type != PLACE else None
    if is_common(owner.text.lower()) or is_common(owned.text.lower()):
        return None
    if owner.type == PLACE and owned.type in (PLACE, ORGANIZATION):
        return Triple(owned, "located_in", owner)
    if owned.type == PERSON:
        return Triple(owned, "affiliated_with", owner) if owner.type != PERSON else None
    is_titled = " " in owned.text or not owned.text.istitle()
    if owner.type == PERSON and not is_titled:
        return Triple(owned, "associated_with", owner)
    return Triple(owner, "has", owned) if is_titled and owner.type != PLACE else None


def _is_sited(thing: Name, place: Name) -> bool:
    """Whether "in" gives a lasting location. A school stays put, but "Acme in Oslo" may say where someone met it."""
    if thing.type == PLACE:
        is_wider = _plain(place) in COUNTRIES or _plain(thing) not in PLACES
        return _plain(thing) not in COUNTRIES and is_wider and (place.type == PLACE or " " not in place.text)
    is_fixed = thing.type == EVENT or not _SITES.isdisjoint(thing.text.lower().split())
    is_plain = place.text.istitle() and (" " not in place.text or not any(map(is_common, place.text.lower().split())))
    return is_fixed and " " in thing.text and (place.type == PLACE or is_plain)


def _plain(name: Name) -> str:
    return name.text.lower().replace(".", "")


def _opens_a_sentence(masked: MaskedSentence, at: int) -> bool:
    """Whether a name ends a leading phrase, so that the one after the comma may be the subject."""
    return at < 2 or (masked.word(0) in PREPOSITIONS and not any(map(is_finite, masked.words[:at])))


def _is_address(masked: MaskedSentence, at: int, inner: Name, outer: Name) -> bool:
    """Whether two names are an address, as in "in Bergen, Norway" but not a list or "In Bergen, Norway won"."""
    is_sited = inner.type in (PLACE, "") or (outer.type == PLACE and _is_sited(inner, outer))
    if outer.type not in (PLACE, "") or not is_sited or _plain(inner) in COUNTRIES:
        return False
    start, stop = at, at + 3
    while masked.word(start - 1) == "," and masked.word(start - 2).startswith("@"):
        start -= 2
    while masked.word(stop) == "," and masked.word(stop + 1).startswith("@"):
        stop += 2
    after = [word for word in masked.words[stop : stop + 4] if word not in (",", "the")]
    is_list = stop - start >= 2 * _LONGEST_ADDRESS or (
        after[:1] in (["and"], ["or"]) and "".join(after[1:2])[:1] == "@"
    )
    if is_list or (is_finite(masked.word(stop)) and _opens_a_sentence(masked, start)):
        return False
    is_famous = _plain(inner) in PLACES
    if not outer.type:
        ends_there = masked.word(stop) in (".", ")", ";", "in", "on") and start > 1
        return ends_there and masked.word(start - 1) in ("in", "near") and not is_famous and " " not in outer.text
    is_introduced = not _BEFORE_AN_ADDRESS.isdisjoint(masked.words[max(0, start - 2) : start])
    ends_in_a_country = masked.span(masked.word(stop - 1)).text.lower().replace(".", "") in COUNTRIES
    return is_introduced and not (is_famous and stop - start > 3 and not ends_in_a_country)
