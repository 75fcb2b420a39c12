"""Wordings that are no proper name, and so mean little outside their document: "the board", "my husband"."""

import re
from collections.abc import Iterable, Mapping, Sequence

from factloom.core.records import MentionRow
from factloom.text.names import name_key
from factloom.text.words import is_form_of

_FIRST_PERSON = re.compile(r"(?:[Mm]y|[Oo]ur) (.+)")
_DEFINITE = re.compile(r"(?:[Tt]he|[Tt]his|[Tt]hat|[Hh]is|[Hh]er|[Ii]ts|[Tt]heir|[Yy]our) (.+)")
_POSSESSIVE = re.compile(r"\w['’]s? \w")
_LONGEST_ALIAS_WORDS = 12


def is_owned(text: str) -> bool:
    """Whether it means another thing for each speaker. "Our Lady" and "My Fair Lady" do not."""
    return bool((match := _FIRST_PERSON.match(text)) and (text[0].islower() or match[1].islower()))


def is_definite(text: str) -> bool:
    return bool((match := _DEFINITE.match(text)) and match[1].islower())


def is_described(name: str) -> bool:
    """Whether it describes a thing, as "Acme board" or "Bo's sister" does, so that no word of it is a short name."""
    words = name.split() or [""]
    return words[0].removeprefix("the").islower() or words[-1].islower() or bool(_POSSESSIVE.search(name))


def is_proper(alias: str, of_a_described_thing: bool) -> bool:
    """Whether an alias shows by its capitals that it holds a name. In a script without capitals, none can."""
    first, _, rest = alias.removeprefix("the ").partition(" ")
    if rest and first.islower():
        return False
    # The first capital may only open a sentence.
    telling = alias[1:] if rest or of_a_described_thing else alias
    return telling != telling.lower() or (alias[0].isupper() and any(map(str.isdigit, alias)))


def is_inflected(key: str, names: Iterable[str]) -> bool:
    """Whether a key is one of these with other endings. "Ivanova" is a case of "Ivanov", and also another person."""
    words = key.split()
    return any(
        not set(words) <= set(bases) and all(any(is_form_of(base, word) for base in bases) for word in words)
        for bases in map(str.split, names)
    )


def is_sentence(text: str) -> bool:
    """Whether a mention is the sentence that tells of a thing with no name, and so is no alias."""
    return len(text.split()) > _LONGEST_ALIAS_WORDS


def owner_of(own: Sequence[MentionRow], in_order: Sequence[MentionRow], texts: Mapping[str, str]) -> str:
    """The key of the speaker in whose turn a name first stands, or "" if no label such as "Bo: " comes before it."""
    speaker = ""
    for mention in in_order:
        if mention in own:
            break
        text = texts.get(mention.passage, "")
        if text[mention.end : mention.end + 1] == ":" and text[mention.start - 1 : mention.start] in ("", "\n"):
            speaker = name_key(mention.full_name)
    return speaker
