"""Who talks with whom, and about what, in a story or a chat."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from factloom.extract.findings import FoundFact, Name
from factloom.extract.rules.cast import Cast
from factloom.extract.rules.grammar import SAYING, any_of
from factloom.extract.rules.nouns import PERSON, PLACE
from factloom.extract.rules.sketch import NAME, Sketch
from factloom.extract.rules.vocabulary import is_common
from factloom.text.sentences import Break

_VERB = any_of(SAYING)
_ATTRIBUTION = re.compile(rf"[,!?] [\"'] (?:{_VERB} (?:the )?({NAME}) (?!'s)|(?:the )?({NAME}) {_VERB} )")
_STORYTELLING = re.compile(r"[,!?] [\"'] (?:\S+ )?(?:asked|answered|cried|exclaimed|muttered|replied|whispered) ")
# A reporter quotes people in turn who never met, but does not have them cry and whisper.
_STORYTELLING_VERBS_NEEDED = 3


class _Turn(NamedTuple):
    speaker: Name
    paragraph: int
    sketches: list[Sketch]
    attribution: Sketch


def find_conversations(sketches: list[Sketch], cast: Cast) -> Iterator[FoundFact]:
    """Each fact is given once, where it first shows."""
    turns = list(_turns(sketches, cast))
    speakers = {turn.speaker for turn in turns}
    facts: dict[tuple[object, ...], FoundFact] = {}
    for previous, turn in zip([None, *turns], turns, strict=False):
        found = list(_mentions(turn, cast, speakers))
        if previous and previous.speaker != turn.speaker and turn.paragraph == previous.paragraph + 1:
            found.append(_exchange(previous, turn))
        for fact in found:
            facts.setdefault((fact.subject, fact.relation, fact.object), fact)
    yield from facts.values()


def _turns(sketches: list[Sketch], cast: Cast) -> Iterator[_Turn]:
    is_story = sum(bool(_STORYTELLING.search(sketch.text)) for sketch in sketches) >= _STORYTELLING_VERBS_NEEDED
    paragraphs: list[list[Sketch]] = []
    for sketch in sketches:
        if not paragraphs or sketch.line.sentence.after not in (Break.SENTENCE, Break.WORD):
            paragraphs.append([])
        paragraphs[-1].append(sketch)
    for number, paragraph in enumerate(paragraphs):
        if speaker := cast.named(paragraph[0].line.speaker):
            yield _Turn(speaker, number, paragraph, paragraph[0])
        elif is_story and paragraph[0].word(0) in ('"', "'"):
            named = {name: sketch for sketch in paragraph if (name := _attributed(sketch, cast))}
            if len(named) == 1:
                [(speaker, attribution)] = named.items()
                yield _Turn(speaker, number, paragraph, attribution)


def _attributed(sketch: Sketch, cast: Cast) -> Name | None:
    match = _ATTRIBUTION.search(sketch.text)
    name = cast.name(sketch, sketch.span(match[1] or match[2])) if match else None
    return name if name and name.type in (PERSON, "") else None


def _exchange(previous: _Turn, turn: _Turn) -> FoundFact:
    before, line = previous.attribution.line, turn.attribution.line
    start = (before if before.passage == line.passage else line).sentence.start
    first, second = sorted((previous.speaker, turn.speaker))
    return FoundFact(start, line.sentence.end, first, "talked_with", second)


def _mentions(turn: _Turn, cast: Cast, speakers: set[Name]) -> Iterator[FoundFact]:
    """In a chat, whatever else a speaker names. In a story, the people and places named inside the quotes."""
    is_chat = bool(turn.attribution.line.speaker)
    is_quoted = False
    for sketch in turn.sketches:
        start, end, _ = sketch.line.sentence
        for word in sketch.words:
            is_quoted ^= word in ('"', "'")
            name = cast.name(sketch, sketch.span(word)) if word.startswith("@") else None
            if name is None or name == turn.speaker:
                continue
            is_character = (
                name.type in (PERSON, PLACE)
                or name in speakers
                or (" " in name.text and not any(map(is_common, name.text.lower().split())))
            )
            if name not in speakers if is_chat else is_quoted and is_character:
                yield FoundFact(start, end, turn.speaker, "mentioned", name)
