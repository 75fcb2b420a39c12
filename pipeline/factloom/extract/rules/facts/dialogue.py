"""Find who talks with whom, and about what, in a story or a chat."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from factloom.extract.findings import FoundFact, Name
from factloom.extract.rules.entities.document import Entities
from factloom.extract.rules.masking import NAME, MaskedSentence
from factloom.extract.rules.words.grammar import SAYING, any_of
from factloom.extract.rules.words.nouns import PERSON, PLACE
from factloom.extract.rules.words.vocabulary import is_common
from factloom.text.sentences import Break

_VERB = any_of(SAYING)
_ATTRIBUTION = re.compile(rf"[,!?] [\"'] (?:{_VERB} (?:the )?({NAME}) (?!'s)|(?:the )?({NAME}) {_VERB} )")
_STORYTELLING = re.compile(r"[,!?] [\"'] (?:\S+ )?(?:asked|answered|cried|exclaimed|muttered|replied|whispered) ")
# A reporter quotes people in turn who never met, but does not have them cry and whisper.
_STORYTELLING_VERBS_NEEDED = 3


class _Turn(NamedTuple):
    speaker: Name
    paragraph: int
    sentences: list[MaskedSentence]
    attribution: MaskedSentence


def find_conversations(sentences: list[MaskedSentence], entities: Entities) -> Iterator[FoundFact]:
    """Yield `talked_with` and `mentioned` facts, each once, where it first occurs."""
    turns = list(_turns(sentences, entities))
    speakers = {turn.speaker for turn in turns}
    facts: dict[tuple[object, ...], FoundFact] = {}
    for previous, turn in zip([None, *turns], turns, strict=False):
        found = list(_mentions(turn, entities, speakers))
        if previous and previous.speaker != turn.speaker and turn.paragraph == previous.paragraph + 1:
            found.append(_exchange(previous, turn))
        for fact in found:
            facts.setdefault((fact.subject, fact.relation, fact.object), fact)
    yield from facts.values()


def _turns(sentences: list[MaskedSentence], entities: Entities) -> Iterator[_Turn]:
    is_story = sum(bool(_STORYTELLING.search(masked.text)) for masked in sentences) >= _STORYTELLING_VERBS_NEEDED
    paragraphs: list[list[MaskedSentence]] = []
    for masked in sentences:
        if not paragraphs or masked.sentence.bounds.after not in (Break.SENTENCE, Break.WORD):
            paragraphs.append([])
        paragraphs[-1].append(masked)
    for number, paragraph in enumerate(paragraphs):
        if speaker := entities.named(paragraph[0].sentence.speaker):
            yield _Turn(speaker, number, paragraph, paragraph[0])
        elif is_story and paragraph[0].word(0) in ('"', "'"):
            named = {name: masked for masked in paragraph if (name := _attributed(masked, entities))}
            if len(named) == 1:
                [(speaker, attribution)] = named.items()
                yield _Turn(speaker, number, paragraph, attribution)


def _attributed(masked: MaskedSentence, entities: Entities) -> Name | None:
    match = _ATTRIBUTION.search(masked.text)
    name = entities.name(masked, masked.span(match[1] or match[2])) if match else None
    return name if name and name.type in (PERSON, "") else None


def _exchange(previous: _Turn, turn: _Turn) -> FoundFact:
    before, sentence = previous.attribution.sentence, turn.attribution.sentence
    start = (before if before.passage == sentence.passage else sentence).bounds.start
    first, second = sorted((previous.speaker, turn.speaker))
    return FoundFact(start, sentence.bounds.end, first, "talked_with", second)


def _mentions(turn: _Turn, entities: Entities, speakers: set[Name]) -> Iterator[FoundFact]:
    """Yield what a speaker mentions: any name in a chat, but only people and places inside quotes in a story."""
    is_chat = bool(turn.attribution.sentence.speaker)
    is_quoted = False
    for masked in turn.sentences:
        start, end, _ = masked.sentence.bounds
        for word in masked.words:
            is_quoted ^= word in ('"', "'")
            name = entities.name(masked, masked.span(word)) if word.startswith("@") else None
            if name is None or name == turn.speaker:
                continue
            is_character = (
                name.type in (PERSON, PLACE)
                or name in speakers
                or (" " in name.text and not any(map(is_common, name.text.lower().split())))
            )
            if name not in speakers if is_chat else is_quoted and is_character:
                yield FoundFact(start, end, turn.speaker, "mentioned", name)
