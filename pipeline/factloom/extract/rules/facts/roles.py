"""Find the facts that nouns state with no verb, as in "Acme CEO Jane Doe" and "Jane Doe, a founder of Acme"."""

import re
from collections.abc import Callable, Iterator

from factloom.extract.findings import Name, Value
from factloom.extract.rules.entities.descriptions import is_apposition
from factloom.extract.rules.facts.triples import Triple, dated, when_at
from factloom.extract.rules.masking import DATE, NAME, MaskedSentence, is_content
from factloom.extract.rules.words.grammar import any_of, compiled, is_finite, word_set
from factloom.extract.rules.words.known_names import GIVEN_NAMES
from factloom.extract.rules.words.nouns import (
    KIN,
    NOBILITY,
    ORGANIZATION,
    PERSON,
    PERSON_NOUNS,
    PLACE,
    ROLE_MODIFIERS,
    ROLES,
    STAFF,
)
from factloom.text.names import snake_case

Lookup = Callable[[str], Name | None]

_ADJECTIVES = ROLE_MODIFIERS | word_set("younger older elder eldest only first second star best")
_ROLE_WORDS = frozenset(prefix + role for prefix in ("", "ex-", "then-") for role in ROLES)
_ONE_ROLE = rf"(?:{any_of(_ADJECTIVES)} (?:- )?){{0,4}}(?:ex-|then-)?{any_of(ROLES)}"
ROLE = rf"{_ONE_ROLE}(?: (?:and|&) {_ONE_ROLE})?"
_ROLE_FIRST = (
    rf"(?<= )(?P<former>(?:former|ex -) )?(?P<owner>{NAME}|his|her|my) (?P<s>'s )?"
    rf"(?P<role>{ROLE}) (?P<comma>, )?(?P<holder>{NAME}) "
)
_ROLE_OF_FIRST = rf"(?<= )(?P<role>{ROLE}) (?P<link>of) (?:the )?(?P<owner>{NAME}) , (?P<holder>{NAME}) [,.] "
_ROLE_AS_SUBJECT = [
    (rf"^ {pattern}(?P<verb>is|was) (?:now )?(?:the )?(?P<holder>{NAME}) ")
    for pattern in (
        rf"(?P<owner>{NAME}|his|her|its|my) (?:'s )?(?P<role>{ROLE}) (?:'s name )?",
        rf"the (?P<role>{ROLE}) (?P<link>of|at) (?:the )?(?P<owner>{NAME}) ",
    )
]
_HOLDER_FIRST = [
    (rf"(?<= )(?P<holder>{NAME}) , (?P<phrase>){pattern}")
    for pattern in (
        rf"(?:(?:an?|the) )?(?:[a-z-]+ ){{0,2}}?(?P<role>{ROLE}) "
        rf"(?P<link>of|at|for|with|to) (?:the )?(?P<owner>{NAME}) ",
        rf"(?:(?:an?|the) )?(?P<former>former )?(?P<owner>{NAME}|his|her) (?:'s )?(?P<role>{ROLE}) (?=[,.;)] |who )",
    )
]
_LIFE = re.compile(
    rf"(?<= )(?P<name>{NAME}) \( (?:[^()#]*[;,] )?(?P<born>born (?:{NAME} (?:[,;] )?)?)?(?:on |in )?(?P<first>{DATE}) "
    rf"(?:(?:in|,) {NAME} [^()#—-]*)?(?:[-—] (?:died )?(?P<last>{DATE}) )?"
)
_PLACE_OF_A_DATE = re.compile(rf"({DATE}) (?:, )?(?:in |at )?({NAME}) ")
_PAST = re.compile(r"\b(?:former|ex|then|late)\b")
CHIEF = re.compile(r"(?<!deputy )\b(?:ceo|chief executive)\b")


def role_triples(holder: Name, role: str, link: str, owner: Name) -> Iterator[Triple]:
    """Yield one triple for each role in a phrase such as "former chairman and CEO"."""
    if role.split()[-1] in ("manager", "boss") and is_person(owner):
        yield Triple(owner, "reports_to", holder, ended=bool(_PAST.search(role)))
        return
    for one in re.split(" (?:and|&) ", role):
        head = re.sub("^(?:ex|then)-", "", one.split()[-1])
        if _can_hold(holder, head, owner) and (relation := _relation(one, head, link, owner)):
            yield Triple(
                holder,
                relation,
                owner,
                ended=relation != "founded" and bool(_PAST.search(role) or head.startswith("ex-")),
            )


def is_person(name: Name) -> bool:
    return name.type == PERSON or (not name.type and name.text.lower() in GIVEN_NAMES)


def _can_hold(holder: Name, head: str, owner: Name) -> bool:
    if head in KIN - {"successor", "predecessor"}:
        return holder.type in (PERSON, "") and owner.type in (PERSON, "")
    return (
        holder.type in (PERSON, "") if head in PERSON_NOUNS else holder.type != PLACE or head in ("capital", "member")
    )


def _relation(role: str, head: str, link: str, owner: Name) -> str | None:
    if CHIEF.search(role):
        return "ceo_of"
    if head in ("co-founder", "cofounder", "founder"):
        return "founded"
    if head in ("author", "creator", "star", "host", "entrepreneur") and not link:
        return None if head == "entrepreneur" else f"{head}_of"
    if head == "parent" and owner.type != PERSON:
        return "owns"
    if head == "student" and owner.type != PERSON:
        return "studied_at"
    is_employment = link == "at" or (head in STAFF and link != "of") or head == "employee"
    if is_employment and head in PERSON_NOUNS and head not in KIN:
        return "works_at" if owner.type in (ORGANIZATION, "") else None
    if link == "with" or (link == "to" and head not in KIN | {"adviser", "advisor", "assistant", "clerk", "supplier"}):
        return None
    kept = [word for word in role.split()[:-1] if word in ("vice", "prime", "deputy", "assistant", "foreign", "chief")]
    return snake_case(" ".join([*(role.split() if head == "officer" else [*kept, head]), "of"])).removeprefix("former_")


def ends_a_phrase(following: str) -> bool:
    """Whether the name before this word is the head of its phrase, unlike Acme in "the Acme lawsuit"."""
    if following == "'s" or following[:1] in ("@", "/") or (following[:1] == "-" and len(following) > 1):
        return False
    return not is_content(following) or following.endswith(("ed", "ly")) or following in ("said", "says", "starring")


def find_roles(masked: MaskedSentence, lookup: Lookup) -> Iterator[Triple]:
    yield from _roles(masked, lookup)
    yield from _life_dates(masked, lookup)


def has_a_role(masked: MaskedSentence) -> bool:
    return not _ROLE_WORDS.isdisjoint(masked.words)


def _roles(masked: MaskedSentence, lookup: Lookup) -> Iterator[Triple]:
    if not has_a_role(masked):
        return
    for pattern in (_ROLE_FIRST, _ROLE_OF_FIRST, *_ROLE_AS_SUBJECT, *_HOLDER_FIRST):
        for match in compiled(pattern).finditer(masked.text):
            parts = match.groupdict()
            holder, owner = lookup(parts["holder"]), lookup(parts["owner"])
            if not (holder and owner and _is_sound(masked, match)):
                continue
            if parts["owner"] in ("his", "her") and owner.type != PERSON and " " not in owner.text:
                continue
            dates, _ = when_at(masked.words, masked.position(match.end()), masked.sentence.dates)
            is_over = parts.get("former") or (parts.get("verb") == "was" and parts["role"].split()[-1] not in KIN)
            role = ("former " if is_over else "") + parts["role"]
            for triple in role_triples(holder, role, parts.get("link") or "", owner):
                yield dated(triple, dates, triple.ended) if parts.get("link") and not dates.at else triple


def _is_sound(masked: MaskedSentence, match: re.Match[str]) -> bool:
    parts = match.groupdict()
    at, stop = masked.position(match.start()), masked.position(match.end())
    following, head = masked.word(stop), parts["role"].split()[-1]
    if "phrase" in parts:
        start = masked.position(match.start("phrase"))
        is_owned = masked.word(start + 1) == "'s" and masked.word(at - 1) not in ("of", "in", "at", ",", "and")
        return (is_owned or is_apposition(masked, at, start)) and (not parts.get("link") or ends_a_phrase(following))
    if "verb" in parts:
        return ends_a_phrase(following) and "?" not in masked.words and "if" not in masked.words
    if match.re.pattern == _ROLE_OF_FIRST:
        return masked.word(at - 1) in ("the", "") and masked.word(stop) not in ("and", "or")
    if not parts["s"] and parts["owner"][0] == "@" and (parts["comma"] or head in KIN | NOBILITY):
        return False
    if parts["comma"] and following not in (",", ".", ";", ""):
        return False
    return ends_a_phrase(following) or is_finite(following) or following == "'s"


def _life_dates(masked: MaskedSentence, lookup: Lookup) -> Iterator[Triple]:
    """Find the birth and death in "Ann Lee (3 May 1901 – 1980)".

    Bare years in brackets may be a term of office, so they need "was" after them.
    """
    dates = masked.sentence.dates
    for match in _LIFE.finditer(masked.text):
        person, birth = lookup(match["name"]), dates[int(match["first"][1:])]
        is_life = match["born"] or (
            match["last"] and masked.text.startswith(") was ", masked.text.find(")", match.end()))
        )
        if not person or person.type != PERSON or not is_life or birth.first != birth.last:
            continue
        yield Triple(person, "born_on", Value(birth.first, "date"))
        if match["last"]:
            yield Triple(person, "died_on", Value(dates[int(match["last"][1:])].last, "date"))
        closing = masked.text.find(")", match.start("first"))
        for found in _PLACE_OF_A_DATE.finditer(masked.text, match.start("first"), max(closing, 0)):
            relation = {match["first"]: "born_in", match["last"]: "died_in"}.get(found[1])
            if relation and (place := lookup(found[2])) and place.type in (PLACE, ""):
                yield Triple(person, relation, place)
