"""What an extractor is given and what it returns. Spans are offsets into the document's text."""

from dataclasses import dataclass, field
from typing import NamedTuple

from factloom.text.sentences import Sentence


class SplitDocument(NamedTuple):
    """A document cut into passages, each a run of sentences. `speakers` are known to label its turns."""

    id: str
    title: str | None
    date: str | None
    text: str
    passages: list[list[Sentence]]
    speakers: tuple[str, ...] = ()


class Name(NamedTuple):
    """What the text calls a thing, with its type, or "" if the text gives none."""

    text: str
    type: str = ""


class Value(NamedTuple):
    """An object that is no entity. Its type is `date` (the text is a bound), `number` or `text`."""

    text: str
    type: str


class FoundName(NamedTuple):
    """A name inside one sentence. For an alias or a short form, `refers_to` is the full name."""

    start: int
    end: int
    refers_to: Name
    description: str = ""
    anchor: str = ""
    profile: str = ""


class FoundFact(NamedTuple):
    """A statement, with the sentences of one passage that make it."""

    start: int
    end: int
    subject: Name
    relation: str
    object: Name | Value
    valid_from: str | None = None
    valid_to: str | None = None
    ended: bool = False
    replace: bool = False
    properties: str = ""
    wording: str = ""
    kind: str = ""
    inferred: tuple[str, ...] = ()


@dataclass
class Findings:
    names: list[FoundName] = field(default_factory=list)
    facts: list[FoundFact] = field(default_factory=list)
