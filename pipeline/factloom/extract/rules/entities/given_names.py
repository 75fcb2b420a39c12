"""Find whom a given name means where it stands: the person in the heading above it, or the speaker who is addressed."""

from itertools import groupby

from factloom.extract.rules.entities.naming import Cues, followed_by_a_pronoun
from factloom.extract.rules.masking import MaskedSentence
from factloom.extract.rules.names.headings import names_above
from factloom.extract.rules.words.known_names import GIVEN_NAMES
from factloom.extract.rules.words.nouns import PERSON

# A sentence's start, and a spelling in it.
Place = tuple[int, str]


def find_local_names(sentences: list[MaskedSentence], text: str, title: str, cues: Cues) -> dict[Place, str]:
    """Map given names to the full names that their surroundings supply. One document may have several Lauras."""
    above = names_above((masked.sentence for masked in sentences), text, title)
    found: dict[Place, str] = {}
    for heading, section in groupby(zip(above, sentences, strict=True), lambda pair: pair[0]):
        below, given = [masked for _, masked in section], heading.partition(" ")[0]
        # "Acme" under "Acme Roadmap" is no given name, so something must show that a person is meant.
        is_person = given.lower() in GIVEN_NAMES or PERSON in cues.types.get(given, ())
        if heading and (is_person or followed_by_a_pronoun(below)[given]):
            found |= _given_names(below, [heading])
    turns = [(speaker, list(turn)) for speaker, turn in groupby(sentences, lambda masked: masked.sentence.speaker)]
    turns = [turn for turn in turns if turn[0]]
    for at, (speaker, turn) in enumerate(turns):
        found |= _given_names(turn, [other for other, _ in turns[max(0, at - 1) : at + 2] if other != speaker])
    return found


def _given_names(sentences: list[MaskedSentence], people: list[str]) -> dict[Place, str]:
    """A given name means one of these people if no one else in these sentences has it."""
    if not (people := [name for name in people if " " in name]):
        return {}
    owners: dict[str, dict[str, str]] = {}
    for name in (*people, *(span.text for masked in sentences for span in masked.spans if " " in span.text)):
        words = name.casefold().split()
        owners.setdefault(words[0], {}).setdefault(words[-1], name)
    return {
        (masked.sentence.bounds.start, span.text): name
        for masked in sentences
        for span in masked.spans
        if len(names := owners.get(span.text.casefold(), {})) == 1
        for name in names.values()
        if name in people
    }
