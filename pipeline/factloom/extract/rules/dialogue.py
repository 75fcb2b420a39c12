"""Who talks with whom, in a story or a chat."""

import re
from collections.abc import Iterator

from factloom.extract.findings import FoundFact, Name
from factloom.extract.rules.cast import Cast
from factloom.extract.rules.grammar import SAYING, any_of
from factloom.extract.rules.nouns import PERSON
from factloom.extract.rules.sketch import NAME, Sketch
from factloom.text.sentences import Break

_VERB = any_of(SAYING)
_ATTRIBUTION = re.compile(rf"[,!?] [\"'] (?:{_VERB} (?:the |old |poor )?({NAME}) (?!'s)|(?:the )?({NAME}) {_VERB} )")
_QUOTES = ('"', "'")


def find_conversations(sketches: list[Sketch], cast: Cast) -> Iterator[FoundFact]:
    """Two speakers whose turns follow one another, once for each pair in a passage of a story and once in a chat."""
    seen = set()
    previous: tuple[Name, Sketch, int] | None = None
    paragraph = 0
    for sketch in sketches:
        line = sketch.line
        paragraph += line.sentence.after not in (Break.SENTENCE, Break.WORD)
        speaker = _speaker(sketch, cast)
        if speaker is None:
            continue
        if (
            previous
            and previous[0] != speaker
            and previous[2] == paragraph - 1
            and previous[1].line.passage == line.passage
        ):
            pair = sorted((previous[0], speaker))
            key = (*pair, -1 if line.speaker else line.passage)
            if key not in seen:
                seen.add(key)
                yield FoundFact(previous[1].line.sentence.start, line.sentence.end, pair[0], "talked_with", pair[1])
        previous = (speaker, sketch, paragraph)


def _speaker(sketch: Sketch, cast: Cast) -> Name | None:
    if sketch.line.speaker:
        return cast.named(sketch.line.speaker)
    match = _ATTRIBUTION.search(sketch.text) if sketch.word(0) in _QUOTES else None
    # A reporter quotes people one after another who never met, and does it with a plain "said".
    if match is None or (match[2] and " said " in match[0]) or len(sketch.words) > 30:
        return None
    name = cast.name(sketch, sketch.span(match[1] or match[2]))
    return name if name and name.type in (PERSON, "") else None
