"""Name the relation that a predicate states. An exclusive relation ends earlier facts, so it needs a sure cue."""

from collections.abc import Iterator

from factloom.extract.findings import Name, Value
from factloom.extract.rules.claims import Claim, Dates, dated, ending
from factloom.extract.rules.grammar import BE, HAVE, SAYING, is_finite, word_set
from factloom.extract.rules.noun_relations import appointment, through_a_noun, without_object
from factloom.extract.rules.nouns import (
    MEMBERSHIP_HEADS,
    ORGANIZATION,
    PERSON,
    PLACE,
    THING_HEADS,
)
from factloom.extract.rules.roles import Lookup, is_person
from factloom.extract.rules.sketch import is_content
from factloom.extract.rules.verbs import PARTICLES, Predicate
from factloom.extract.rules.vocabulary import is_common
from factloom.text.names import snake_case

# States, whose past tense says that they are over.
_STATES = {
    phrase: relation
    for relation, phrases in {
        "works_at": "works_at works_for worked_at worked_for employed_by employed_at",
        "works_on": "works_on worked_on",
        "lives_in": "lives_in lived_in resides_in resided_in",
        "headquartered_in": "based_in headquartered_in based_at based_out_of",
        "reports_to": "reports_to reported_to",
        "leads": "leads led heads headed runs ran",
        "led_by": "led_by headed_by run_by",
        "owns": "owns owned",
        "owned_by": "owned_by",
        "chairs": "chairs chaired",
        "manages": "manages managed",
        "uses": "uses used",
        "supplies": "supplies supplied",
        "plays_for": "plays_for played_for",
    }.items()
    for phrase in word_set(phrases)
}
_LEAVING = word_set("left leaves quit quits resigned_from retired_from departed departed_from stepped_down_from")
_JOINING = word_set("joined joins rejoined started_at started_working_at started_working_for hired_by")
_HIRING = word_set("hired employs employed")
_ORIGINS = {
    phrase: relation
    for relation, phrases in {
        "born_in": "born_in born_at",
        "died_in": "died_in died_at",
        "child_of": "born_to",
        "comes_from": "is_from am_from comes_from",
        "located_in": "is_in located_in located_at located_within situated_in situated_at situated_within lies_in",
    }.items()
    for phrase in word_set(phrases)
}
_MOVING = word_set("moved_to moves_to relocated_to emigrated_to immigrated_to moved_back_to settled_in")
# Alone before a name, these start a clause about it, or say nothing about it.
_EMPTY_VERBS = (
    SAYING
    | HAVE
    | BE
    | word_set("""
    do does did thinks thought believes believed knows hopes hoped claims claimed noted notes argued argues feels felt
    expects expected wants wanted suggests suggested adds means meant let lets gave gives got gets put puts seems
    seemed shows showed shown confirmed revealed admitted insisted warned alleged alleges reported denied found finds
    kept keeps looks looked took takes set sets needs needed considered turned allows allowed became becomes remains
    remained asks explains calls brought brings tried understood stated agreed decided ruled
""")
)
# These mostly make idioms.
_IDIOMATIC = word_set("""
    get gets got go goes gone went come comes came hit hits put puts takes gives sends looks looked turns heads headed
    runs falls finds enters keeps kept breaks cuts reaches lays stands sits
""")
_LITERAL = word_set(
    "looked_at went_to came_to came_from runs_through runs_from runs_on runs_between stands_in stands_on stands_for"
)
_EMPTY_PHRASES = word_set("said_in said_on said_of said_at says_in said_about known_as referred_to compared_to used_to")


def find_relations(subject: Name, predicate: Predicate, following: list[str], lookup: Lookup) -> Iterator[Claim]:
    """`following` holds the next few words after the predicate."""
    objects = [name for word in predicate.objects if (name := lookup(word))]
    verb, at = predicate.verb, predicate.dates.at
    if verb in ("born", "died") and at and at.first == at.last and subject.type in (PERSON, ""):
        yield Claim(subject, f"{verb}_on", Value(at.first, "date"))
    if predicate.noun and not objects:
        yield from without_object(subject, predicate, following, lookup)
    for object in objects:
        offices = list(appointment(subject, predicate, object, following))
        yield from offices
        if offices and predicate.verb in ("named", "names", "appointed", "appoints"):
            continue
        if predicate.noun:
            yield from through_a_noun(subject, predicate, object)
        elif claim := _through_a_verb(subject, predicate, object, following):
            yield claim


def _through_a_verb(subject: Name, predicate: Predicate, object: Name, following: list[str]) -> Claim | None:
    phrase = f"{predicate.verb} {predicate.link}".strip()
    dates = predicate.dates
    if predicate.is_passive and phrase in ("awarded", "granted", "given"):
        return dated(Claim(subject, "received", object), dates)
    if not predicate.link and (predicate.is_passive or (following and is_finite(following[0]))):
        return None
    if phrase in _STATES:
        relation = _state(subject, _STATES[phrase], object, following)
        return dated(Claim(subject, relation, object), dates, predicate.ends(relation)) if relation else None
    if (
        phrase in _JOINING
        or phrase in _HIRING
        or (phrase in _LEAVING and _is_leaving_a_job(subject, predicate, object, following))
    ):
        return _change_of_job(subject, phrase, object, dates, following)
    if phrase in ("married", "married to"):
        is_over = bool(predicate.link) and predicate.is_over and not dates.at
        return dated(Claim(subject, "married_to", object), dates, is_over)
    if phrase in _MOVING:
        is_home = _may_live(subject) and object.type in (PLACE, "") and following[:1] not in (["as"], ["for"], ["on"])
        return dated(Claim(subject, "lives_in" if is_home else "moved_to", object), dates)
    if predicate.verb in ("born", "died") or phrase in _ORIGINS:
        relation = _origin(subject, phrase, object)
        return Claim(subject, relation, object) if relation else None
    is_readable = _is_readable(predicate, phrase, following)
    return dated(Claim(subject, snake_case(phrase), object), dates) if is_readable else None


def _change_of_job(subject: Name, phrase: str, object: Name, dates: Dates, following: list[str]) -> Claim | None:
    if phrase in _LEAVING:
        return ending(Claim(subject, _joining(subject, object, []) or "works_at", object), dates)
    if phrase in _HIRING:
        is_a_job = subject.type != PERSON and object.type in (PERSON, "")
        return dated(Claim(subject, phrase if is_a_job else "engaged", object), dates)
    relation = _joining(subject, object, following) or (None if " " in phrase else "joined")
    return dated(Claim(subject, relation, object), dates) if relation else None


def _origin(subject: Name, phrase: str, object: Name) -> str | None:
    if phrase == "is in":
        return "located_in" if subject.type == object.type == PLACE else None
    relation = _ORIGINS.get(phrase)
    return relation if object.type in ((PERSON, "") if relation == "child_of" else (PLACE, ORGANIZATION, "")) else None


def _is_readable(predicate: Predicate, phrase: str, following: list[str]) -> bool:
    if (
        phrase in _EMPTY_VERBS
        or phrase in _EMPTY_PHRASES
        or predicate.verb.split()[0] in BE | HAVE | {"said", "says", "did"}
    ):
        return False
    if predicate.verb.split()[0] in _IDIOMATIC and phrase not in _LITERAL:
        return False
    if predicate.is_passive and predicate.link == "to" and phrase in ("hired to", "used to"):
        return False
    # "Made Acme a leader" and "urged Acme to sell" lose their sense without what follows.
    is_cut_short = following[:1] in (["a"], ["an"], ["the"]) or (
        following[:1] == ["to"] and following[1:2] != ["the"] and is_content("".join(following[1:2]))
    )
    return bool(predicate.link) or not (is_cut_short or not PARTICLES.isdisjoint(following[:1]))


def _state(subject: Name, relation: str, object: Name, following: list[str]) -> str | None:
    if relation == "headquartered_in" and subject.type == PERSON:
        return "lives_in"
    if relation == "works_at" and (object.type not in (ORGANIZATION, "") or subject.type not in (PERSON, "")):
        return None
    if relation == "reports_to" and (object.type not in (PERSON, "") or following[:1] == ["that"]):
        return None
    return None if relation == "leads" and following[:1] in (["to"], ["into"], ["with"], ["by"]) else relation


def _may_live(name: Name) -> bool:
    """A lone unknown word that moves may be a company. Two plain words are far more often a person."""
    words = name.text.lower().split()
    is_plain = len(words) == 2 and not any(
        is_common(word) or word in THING_HEADS or word.endswith("s") for word in words
    )
    return is_person(name) or (not name.type and is_plain)


def _joining(subject: Name, object: Name, following: list[str]) -> str | None:
    if is_person(object) or object.type not in (ORGANIZATION, ""):
        return None
    if subject.type == PLACE or not MEMBERSHIP_HEADS.isdisjoint(object.text.lower().split()):
        return "member_of"
    is_company = following[:1] in (["for"], ["at"], ["to"], ["with"]) or "".join(following[1:2]).endswith("ing")
    is_company = is_company or (following[:1] in (["on"], ["in"]) and following[1:2] in (["the"], ["a"], ["stage"]))
    return "works_at" if subject.type in (PERSON, "") and (object.type or not is_company) else None


def _is_leaving_a_job(subject: Name, predicate: Predicate, object: Name, following: list[str]) -> bool:
    if subject.type not in (PERSON, "") or is_person(object):
        return False
    is_sure = (
        predicate.verb not in ("left", "leaves", "departed")
        or predicate.dates.at
        or "join" in following
        or "has" in predicate.auxiliaries
    )
    return object.type == ORGANIZATION or (not object.type and bool(is_sure))
