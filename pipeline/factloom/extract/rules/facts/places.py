"""Find places inside places, as in "in Vik, Sogn County, in the western part of Norway"."""

from collections.abc import Iterator

from factloom.extract.findings import Name
from factloom.extract.rules.facts.roles import Lookup, ends_a_phrase
from factloom.extract.rules.facts.triples import EXCLUSIVE, Triple
from factloom.extract.rules.masking import MaskedSentence, is_content
from factloom.extract.rules.words.grammar import is_finite, word_set
from factloom.extract.rules.words.known_names import COUNTRIES, PLACES
from factloom.extract.rules.words.nouns import PARTS, PLACE, is_site
from factloom.extract.rules.words.vocabulary import COMPASS, is_nationality

_SITING = frozenset(("located_in", "born_in", "died_in", "comes_from", "held_in", "lives_in", "headquartered_in"))
_FILLERS = word_set("the of - far present-day modern-day historic rural coastal department canton territory") | PARTS
_LONGEST_FILLER = 9
_LONGEST_CHAIN = 5


def find_places(masked: MaskedSentence, lookup: Lookup, triples: list[Triple]) -> Iterator[Triple]:
    """Put each place of a chain in all that follow it, and do the same for whatever `triples` put in the first."""
    found = [*triples, *_from_chains(masked, lookup, triples)]
    yield from found[len(triples) :]
    for outer in (triple for triple in triples if triple.relation == "located_in"):
        inside = [
            triple for triple in found if triple.object == outer.subject and triple.relation in _SITING - EXCLUSIVE
        ]
        yield from (triple._replace(object=outer.object) for triple in inside[:_LONGEST_CHAIN])


def _from_chains(masked: MaskedSentence, lookup: Lookup, triples: list[Triple]) -> Iterator[Triple]:
    at = 0
    while at < len(masked.words):
        first = lookup(masked.words[at]) if masked.words[at][0] == "@" else None
        if not first or first.type not in (PLACE, ""):
            at += 1
            continue
        before = masked.word(_before_fillers(masked, at))
        chain, at = _chain(masked, lookup, first, at, before in ("in", "near", "at", "from", "on", "within"))
        if len(chain) == 1:
            continue
        sited = [triple for triple in triples if triple.object == first and triple.relation in _SITING]
        while not sited and len(chain) > 1 and chain[-1].type != PLACE:
            chain.pop()
        if not (sited or first.type == PLACE or (before in ("in", "near") and " " not in first.text)):
            continue
        for number, outer in enumerate(chain[1:], 1):
            yield from (Triple(inner, "located_in", outer) for inner in chain[:number])
            yield from (triple._replace(object=outer) for triple in sited if triple.relation not in EXCLUSIVE)


def sites_of(site: Name, masked: MaskedSentence, lookup: Lookup) -> Iterator[Triple]:
    """Locate a site by the sentence that defines it, as "a bridge over the Tarn in Millau" puts it in Millau."""
    for at, word in enumerate(masked.words):
        if word in ("which", "that", "who", "where", "named", "between", "border", ";"):
            return
        place = lookup(word) if word[0] == "@" else None
        if place and place.type in (PLACE, "") and masked.word(_before_fillers(masked, at)) in ("in", "within"):
            yield Triple(site, "located_in", place)


def _chain(masked: MaskedSentence, lookup: Lookup, first: Name, at: int, is_introduced: bool) -> tuple[list[Name], int]:
    chain = [first]
    while len(chain) < _LONGEST_CHAIN and (following := _next_place(masked, at, is_introduced)):
        outer = lookup(masked.words[following])
        if not outer or outer.type not in (PLACE, "") or not _may_contain(outer, chain[-1]):
            break
        chain.append(outer)
        at = following
    return chain, at + 1


def _next_place(masked: MaskedSentence, at: int, is_introduced: bool) -> int | None:
    word = masked.word
    link = at + 1 + (word(at + 1) == ",")
    if word(link).startswith("@") and link > at + 1:
        is_subject = is_finite(word(link + 1)) and not any(map(is_finite, masked.words[:at]))
        is_sound = is_introduced and not is_subject and not _is_list(masked, link)
        return link if is_sound and (ends_a_phrase(word(link + 1)) or is_finite(word(link + 1))) else None
    if word(link) not in ("in", "within", "of", "on") or not is_introduced:
        return None
    stop = link + 1
    while stop < link + _LONGEST_FILLER and _is_filler(masked, stop):
        stop += 1
    is_inside = word(link) != "on" or word(stop - 1) == "of"
    return stop if is_inside and word(stop).startswith("@") and ends_a_phrase(word(stop + 1)) else None


def _is_list(masked: MaskedSentence, at: int) -> bool:
    for _ in range(_LONGEST_CHAIN):
        after = [word for word in masked.words[at + 1 : at + 5] if word != "the"]
        if after[:1] != [","] or not "".join(after[1:2]).startswith("@"):
            rest = [word for word in after if word != ","]
            return rest[:1] in (["and"], ["or"], ["&"]) and not is_finite("".join(rest[1:2]))
        at += 2
    return True


def _before_fillers(masked: MaskedSentence, at: int) -> int:
    start = at - 1
    while start > at - _LONGEST_FILLER and _is_filler(masked, start):
        start -= 1
    return start


def _is_filler(masked: MaskedSentence, at: int) -> bool:
    word = masked.word(at)
    if word.startswith("@"):
        return masked.word(at + 2) == "of" and is_site(masked.word(at + 1))
    is_adjective = is_content(word) and not is_finite(word) and is_site(masked.word(at + 1))
    return word in _FILLERS or word.split("-")[-1] in COMPASS or is_site(word) or is_nationality(word) or is_adjective


def _may_contain(outer: Name, inner: Name) -> bool:
    """What follows a country or a state, unless it is a country, is the next item of a list."""
    outer_key, inner_key = (name.text.lower().replace(".", "") for name in (outer, inner))
    return inner_key not in COUNTRIES and (inner_key not in PLACES or outer_key in COUNTRIES)
