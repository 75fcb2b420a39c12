"""Find facts in the sentences that introduce an entity: its nationality, its works and the names linked with it.

An adjective of nationality counts as a name only there, since elsewhere it would join unrelated entities.
"""

from collections.abc import Iterator

from factloom.extract.findings import FoundName, Name
from factloom.extract.rules.entities.descriptions import is_apposition
from factloom.extract.rules.facts.roles import Lookup, ends_a_phrase
from factloom.extract.rules.facts.triples import Triple
from factloom.extract.rules.masking import MaskedSentence, is_content, noun_phrase_end
from factloom.extract.rules.words.grammar import is_finite, word_set
from factloom.extract.rules.words.nouns import NOUN_TYPES, PERSON, PERSON_NOUNS, PLACE, WORK, is_kind
from factloom.extract.rules.words.vocabulary import NATIONALITIES, is_nationality
from factloom.text.encoding import one_line

_OF_NO_COUNTRY = word_set("""
    anglican arabic buddhist catholic christian democrat democratic hebrew hindi hindu islamic jew jewish latin muslim
    protestant republican tamil victorian
""")
# "A French teacher" may come from anywhere.
_SUBJECT_TAKERS = word_set("teacher professor student scholar translator speaker language restaurant word term name")
_MOST_MODIFIERS = 5
_MOST_ASSOCIATIONS = 6
_WORKS = word_set("play story series ep track hit collection memoir autobiography")


def find_nationalities(
    masked: MaskedSentence, lookup: Lookup, text: str, defined: Name | None, has_topic: bool
) -> Iterator[tuple[FoundName, Triple]]:
    """Find the nationality in "Ann is a Dutch painter", where Ann is `defined`.

    In a document that has a topic, "the Dutch painter Ann" counts too.
    """
    for first, stop in _adjectives(masked):
        end = noun_phrase_end(masked.words, stop)
        if masked.word(stop) in _SUBJECT_TAKERS or masked.word(stop)[:1] == "-":
            continue
        holder = defined if _is_in_definition(masked, first) else None
        if not holder and has_topic and stop < end <= stop + _MOST_MODIFIERS:
            holder = _introduced(masked, end, lookup) or _renamed(masked, first, end, lookup)
        if holder:
            start, finish = masked.offsets[first][0], masked.offsets[stop - 1][1]
            origin = Name(one_line(text[start:finish]))
            is_personal = holder.type == PERSON or masked.word(end - 1) in PERSON_NOUNS
            yield FoundName(start, finish, origin), Triple(holder, "nationality" if is_personal else "origin", origin)


def _adjectives(masked: MaskedSentence) -> Iterator[tuple[int, int]]:
    for at, word in enumerate(masked.words):
        if (
            word.rpartition("-")[2] in NATIONALITIES
            and is_nationality(word)
            and _OF_NO_COUNTRY.isdisjoint(word.split("-"))
        ):
            is_second_word = masked.word(at - 1) in ("north", "south", "east", "west", "sri", "puerto", "costa", "new")
            if not is_nationality(masked.word(at + 1)) or masked.word(at + 1) in _OF_NO_COUNTRY:
                yield at - (is_second_word and (masked.word(at - 1) != "new" or word == "zealander")), at + 1


def _is_in_definition(masked: MaskedSentence, at: int) -> bool:
    """Whether a word is among the first modifiers after the sentence's first "is a"."""
    start = _before_modifiers(masked, at)
    verbs = ("is", "was", "are", "were")
    is_first = not any(word in verbs for word in masked.words[: max(0, start - 1)])
    is_owned = "'s" in masked.words[at : noun_phrase_end(masked.words, at) + 1]
    return masked.word(start) in ("a", "an") and masked.word(start - 1) in verbs and is_first and not is_owned


def _before_modifiers(masked: MaskedSentence, at: int) -> int:
    start = at - 1
    while start >= at - _MOST_MODIFIERS:
        word = masked.word(start)
        if not (is_content(word) or word[:1] in ("#", "-") or word[:1].isdigit()) or word.endswith("ing"):
            break
        start -= 1
    return start


def _renamed(masked: MaskedSentence, at: int, end: int, lookup: Lookup) -> Name | None:
    """Return the name that an apposition describes, such as Ann in "Ann, a retired Dutch painter"."""
    article = _before_modifiers(masked, at)
    name = masked.word(article - 2)
    if masked.word(article) not in ("a", "an") or masked.word(article - 1) != "," or not name.startswith("@"):
        return None
    return lookup(name) if is_kind(masked.word(end - 1)) and is_apposition(masked, article - 2, article) else None


def _introduced(masked: MaskedSentence, at: int, lookup: Lookup) -> Name | None:
    noun = masked.word(at - 1)
    at += masked.word(at) == "of" and (noun == "state" or NOUN_TYPES.get(noun) == PLACE)
    following = masked.word(at + 1)
    if not masked.word(at).startswith("@") or not is_kind(noun) or noun in ("coach", "manager"):
        return None
    name = lookup(masked.word(at))
    is_head = following != "'s" and (not is_content(following) or is_finite(following))
    return name if name and is_head and name.type in ("", NOUN_TYPES.get(noun, name.type)) else None


def find_associations(topic: Name, masked: MaskedSentence, lookup: Lookup, triples: list[Triple]) -> Iterator[Triple]:
    """Link a document's topic to the other names in its definition, where no rule could name the relation."""
    linked = {end for triple in triples for end in (triple.subject, triple.object)}
    for word in [word for word in masked.words if word[0] == "@"][:_MOST_ASSOCIATIONS]:
        if (name := lookup(word)) and name not in linked:
            yield Triple(topic, "associated_with", name)


def find_works(masked: MaskedSentence, lookup: Lookup) -> Iterator[Triple]:
    """Find the maker in "her second novel, Tides". Films are left out, since an actor does not make her film."""
    for at, word in enumerate(masked.words):
        if word not in ("his", "her", "their"):
            continue
        stop = noun_phrase_end(masked.words, at + 1)
        noun, title = masked.word(stop - 1), stop + (masked.word(stop) == ",")
        is_work = (NOUN_TYPES.get(noun) == WORK and noun not in ("film", "movie")) or noun in _WORKS
        if is_work and masked.word(title).startswith("@") and ends_a_phrase(masked.word(title + 1)):
            work, maker = lookup(masked.word(title)), lookup(word)
            if work and maker and work.type in (WORK, ""):
                yield Triple(work, "created_by", maker)
