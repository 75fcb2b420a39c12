"""Divide the reply to a pack among its documents: facts by the sentences that they cite, entities by their names."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from factloom.core.records import grouped
from factloom.extract.borrowing import Borrowing, screens_for
from factloom.extract.grounding.text import ABOVE, ChunkText, Place
from factloom.extract.reply import RawEntity, RawExtraction, RawFact
from factloom.text.names import fold_name, name_key
from factloom.text.terms import terms
from factloom.text.words import folded_words


class Share(NamedTuple):
    """One document's part of a reply, with its own sentence numbers, and counts of what was left out of it."""

    extraction: RawExtraction
    dropped: Counter[str]


def share_out(
    reply: RawExtraction, texts: Sequence[ChunkText], instructions: str, *, is_cut: bool = False
) -> dict[int, Share]:
    """The shares by position. A document with no fact beside others with some may have been skipped, and gets none."""
    screens = screens_for(texts, instructions)
    placed = [_placed(fact, reply.entities, texts, screens) for fact in reply.facts]
    order = [at for found in placed for at in found]
    facts = [[found[at] for found in placed if at in found] for at in range(len(texts))]
    answered = sorted(set(order)) if reply.facts or reply.malformed else list(range(len(texts)))
    if is_cut:
        # Those before the last are whole only if the model went through the documents in order.
        answered = sorted(set(order))[:-1] if reply.entities and order == sorted(order) else []
    entities, homeless = _entities_of_each(reply.entities, facts, texts, screens)
    shares = {at: Share(screens[at].screened(entities[at], facts[at]), screens[at].dropped) for at in answered}
    lost = {"malformed items": reply.malformed, "names not in the text": homeless}
    for at in answered[:1]:
        shares[at].dropped.update(lost | {"facts not in the text": placed.count({})})
    return shares


def _placed(
    fact: RawFact, entities: Sequence[RawEntity], texts: Sequence[ChunkText], screens: Sequence[Borrowing]
) -> dict[int, RawFact]:
    """A fact in each document that it cites. If none of those has either end, it goes where both stand."""
    starts = accumulate((len(text.sentences) for text in texts), initial=0)
    cited = {
        at: fact._replace(sentences=own)
        for at, (text, start) in enumerate(zip(texts, starts, strict=False))
        if (own := [number - start for number in fact.sentences if 0 < number - start <= len(text.sentences)])
    }
    ends = fact.subject, fact.object
    if any(screens[at].share_held(end) == 1 for at in cited for end in ends):
        return cited
    spellings = [[end, *(alias for e in entities if e.name == end for alias in e.aliases)] for end in ends]
    held = [[max(map(screen.share_held, each)) for each in spellings] for screen in screens]
    if any(1 in held[at] for at in cited):
        return cited
    whole = [at for at, shares in enumerate(held) if min(shares) == 1]
    if cited and not whole:
        return cited
    said = set(terms(f"{fact.subject} {fact.relation.replace('_', ' ')} {fact.object}"))
    fits = {
        at: (sum(held[at]), max(len(said & sentence) for sentence in texts[at].terms))
        for at in whole or range(len(texts))
        if min(held[at]) > 0
    }
    return {at: fact._replace(sentences=[]) for at, fit in fits.items() if fit == max(fits.values())}


def _entities_of_each(
    listed: Sequence[RawEntity],
    facts: Sequence[Sequence[RawFact]],
    texts: Sequence[ChunkText],
    screens: Sequence[Borrowing],
) -> tuple[list[list[RawEntity]], int]:
    """Each document's entities, and how many belong to none."""
    namesakes = grouped(listed, lambda entity: name_key(entity.name))
    ends = [{fold_name(end) for fact in found for end in (fact.subject, fact.object)} for found in facts]
    spelt = {key: found[0].name for key, found in namesakes.items()}
    named = [_standing_alone(spelt, text) for text in texts]
    shares: list[list[RawEntity]] = [[] for _ in texts]
    homeless = 0
    for key, found in namesakes.items():
        names = {fold_name(entity.name) for entity in found}
        aliases = {fold_name(alias) for entity in found for alias in entity.aliases}
        holders = [
            at
            for at, screen in enumerate(screens)
            if key in named[at] or names & ends[at] or (aliases & ends[at] and not screen.is_in_name(found[0].name))
        ] or _nearest(found[0], screens)
        homeless += not holders
        for turn, at in enumerate(holders):
            shares[at] += found if len(holders) == 1 else _meant(found, ends[at], screens[at], turn)
    return shares, homeless


def _standing_alone(names: dict[str, str], text: ChunkText) -> set[str]:
    """The keys of the names that the text has, other than as an ordinary word or as part of a longer name."""
    words = {word.folded for word in text.words}

    def is_a_name(name: str, place: Place) -> bool:
        return place.sentence == ABOVE or not (name[0].isupper() and text.written(place).islower())

    places = {
        key: [place for place in text.places(name) if is_a_name(name, place)]
        for key, name in names.items()
        if not words.isdisjoint(folded_words(name))
    }
    every = {place for found in places.values() for place in found}
    return {
        key
        for key, found in places.items()
        for place in found
        if not any(other != place and other.sentence == place.sentence and other.covers(place) for other in every)
    }


def _nearest(entity: RawEntity, screens: Sequence[Borrowing]) -> list[int]:
    """The documents with most of a name that none spells out. Grounding decides whether that is enough."""
    fits = [(screen.share_held(entity.name), sum(map(screen.share_held, entity.aliases))) for screen in screens]
    return [at for at, fit in enumerate(fits) if any(fit) and fit == max(fits)]


def _meant(namesakes: Sequence[RawEntity], ends: set[str], screen: Borrowing, turn: int) -> list[RawEntity]:
    """Of the listings of a name that several documents have, the ones for this document, which is the `turn`th."""

    def fit(at: int) -> tuple[bool, float, bool]:
        words = f"{namesakes[at].name} {namesakes[at].description}"
        is_in_order = at == turn
        is_own = not screen.is_in(words)
        return is_own and is_in_order, screen.share_held(words), is_in_order

    spellings = grouped(range(len(namesakes)), lambda at: fold_name(namesakes[at].name))
    choices = [found for spelling, found in spellings.items() if spelling in ends] or [list(range(len(namesakes)))]
    return [namesakes[max(found, key=fit)] for found in choices]
