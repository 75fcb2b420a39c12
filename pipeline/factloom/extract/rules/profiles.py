"""Documents that open by defining their subject, as an encyclopedia's do."""

import re
from collections.abc import Iterator

from factloom.extract.findings import Name
from factloom.extract.rules.claims import Claim
from factloom.extract.rules.grammar import word_set
from factloom.extract.rules.nouns import NOUN_TYPES, WORK
from factloom.extract.rules.roles import Lookup, ends_a_phrase
from factloom.extract.rules.sketch import Sketch, noun_phrase_end
from factloom.text.names import name_key, split_qualifier

_DEFINES = re.compile(r" (?:is|was|are|were) (?:an?|the|one) ")
_MOST_ASSOCIATIONS = 6
_WORKS = word_set("play story series ep track hit collection memoir autobiography")


def defined_in(opening: Sketch, title: str | None) -> str | None:
    """The name that an opening sentence defines, if that is what the title is about."""
    verb = _DEFINES.search(opening.text)
    if not verb or "@0" not in opening.words[: min(4, opening.position(verb.start() + 1))]:
        return None
    name = opening.spans[0].text
    if not title:
        return name
    titled = set(name_key(split_qualifier(title)[0].split(",")[0]).split())
    return name if 2 * len(titled.intersection(name_key(name).split())) >= len(titled) > 0 else None


def find_associations(topic: Name, sketch: Sketch, lookup: Lookup, claims: list[Claim]) -> Iterator[Claim]:
    """The names in a profile's account of what its subject is belong with it, even if no rule can say how."""
    linked = {end for claim in claims for end in (claim.subject, claim.object)}
    for word in [word for word in sketch.words if word[0] == "@"][:_MOST_ASSOCIATIONS]:
        if (name := lookup(word)) and name not in linked:
            yield Claim(topic, "associated_with", name)


def find_works(sketch: Sketch, lookup: Lookup) -> Iterator[Claim]:
    """ "Her second novel, Tides". An actor's film is not of her making."""
    for at, word in enumerate(sketch.words):
        if word not in ("his", "her", "their"):
            continue
        stop = noun_phrase_end(sketch.words, at + 1)
        noun, title = sketch.word(stop - 1), stop + (sketch.word(stop) == ",")
        is_work = (NOUN_TYPES.get(noun) == WORK and noun not in ("film", "movie")) or noun in _WORKS
        if is_work and sketch.word(title).startswith("@") and ends_a_phrase(sketch.word(title + 1)):
            work, maker = lookup(sketch.word(title)), lookup(word)
            if work and maker and work.type in (WORK, ""):
                yield Claim(work, "created_by", maker)
