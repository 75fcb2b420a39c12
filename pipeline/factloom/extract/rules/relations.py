"""Name the relation that a predicate states. An exclusive relation ends earlier facts, so it needs a sure cue."""

import re
from collections.abc import Iterator

from factloom.extract.findings import Name, Value
from factloom.extract.rules.claims import Claim, Dates, dated
from factloom.extract.rules.grammar import ARTICLES, BE, DETERMINERS, HAVE, SAYING, is_finite, word_set
from factloom.extract.rules.known_names import GIVEN_NAMES
from factloom.extract.rules.nouns import (
    HEAD_TYPES,
    KIN,
    MEMBERSHIP_HEADS,
    NOUN_TYPES,
    ORGANIZATION,
    PERSON,
    PLACE,
    PRODUCT,
    ROLES,
    WORK,
)
from factloom.extract.rules.predicates import Predicate
from factloom.extract.rules.roles import CHIEF, ROLE, Lookup, role_claims
from factloom.extract.rules.sketch import NAME, is_content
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
_TAKING_OFFICE = word_set("became becomes appointed named elected promoted made hired took_over joined")
_HOLDING_OFFICE = BE | word_set("remains remained serves served works worked acts acted")
_LEAVING = word_set("left leaves quit quits resigned_from retired_from departed departed_from stepped_down_from")
_LEAVING_OFFICE = word_set("resigned retired stepped_down quit")
_MOVING = word_set("moved_to moves_to relocated_to emigrated_to immigrated_to moved_back_to settled_in")
_LIKING = word_set("likes loves enjoys prefers hates dislikes adores")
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
_EMPTY_PHRASES = word_set("said_in said_on said_of said_at says_in said_about known_as referred_to compared_to used_to")
_REPORTING = SAYING - {"began", "continued", "returned"} | word_set("thinks thought believes told tells did does do")
_VAGUE_NOUNS = word_set("lot bit way thing things time kind sort rest number end case one side front top course fact")
_LINKING_ADJECTIVES = word_set("native endemic available responsible adjacent close similar active popular famous home")
_APPOINTING = word_set("appointed appoints named names hired hires elected")
_AS_ROLE = re.compile(rf"(?:as )?(?:its |the |an? )?({ROLE}) (?!of |at |for )")
_ROLE_ENDING = re.compile(rf"(?:^| )({ROLE}) $")
_OWNED_ROLE = re.compile(rf"(?:as )?(?:the |an? )?(?:former )?({NAME}) (?:'s )?{ROLE} $")


def find_relations(subject: Name, predicate: Predicate, following: list[str], lookup: Lookup) -> Iterator[Claim]:
    """`following` holds the next few words after the predicate."""
    objects = [name for word in predicate.objects if (name := lookup(word))]
    verb, at = predicate.verb, predicate.dates.at
    if verb in ("born", "died") and at and at.first == at.last and subject.type in (PERSON, ""):
        yield Claim(subject, f"{verb}_on", Value(at.first, "date"))
    if predicate.noun and not objects:
        yield from _without_object(subject, predicate, following, lookup)
    for object in objects:
        yield from _appointment(subject, predicate, object, following)
        if predicate.noun:
            yield from _through_a_noun(subject, predicate, object)
        elif claim := _through_a_verb(subject, predicate, object, following):
            yield claim


def _without_object(subject: Name, predicate: Predicate, following: list[str], lookup: Lookup) -> Iterator[Claim]:
    noun = predicate.noun
    if (match := _OWNED_ROLE.fullmatch(" ".join(noun) + " ")) and (owner := lookup(match[1])):
        yield from _in_office(subject, predicate, "", owner)
    is_plain = len(noun) <= 3 and all(map(is_content, noun)) and following[:1] in ([], ["."], ["!"], [","], ["and"])
    if (
        predicate.verb in _LIKING
        and is_plain
        and noun[-1] not in ("playing", "seeing", "doing", "getting", "hearing")
        and subject.type in (PERSON, "")
    ):
        yield Claim(subject, predicate.verb, Value(" ".join(noun), "text"))


def _in_office(subject: Name, predicate: Predicate, link: str, owner: Name) -> Iterator[Claim]:
    verb, noun = predicate.verb, " ".join(predicate.noun) + " "
    role = _ROLE_ENDING.search(noun)
    if not role or link not in ("", "of", "at", "for", "with", "to"):
        return
    for claim in role_claims(subject, role[1], link, owner):
        is_lasting = claim.relation == "founded" or (
            predicate.noun[-1] in KIN and claim.relation not in ("wife_of", "husband_of")
        )
        if verb in _LEAVING_OFFICE:
            yield _ending(claim, predicate.dates)
        elif verb in _HOLDING_OFFICE:
            yield dated(
                claim, predicate.dates, claim.ended or (not is_lasting and ("former " in noun or predicate.is_over))
            )
        elif verb in _TAKING_OFFICE and (predicate.is_passive or verb.startswith(("bec", "took"))):
            yield dated(claim, predicate.dates)


def _appointment(subject: Name, predicate: Predicate, object: Name, following: list[str]) -> Iterator[Claim]:
    """ "Acme named Ann its CEO", "Ann joined Acme as CEO"."""
    match = _AS_ROLE.match(" ".join(following) + " . ")
    if match is None or predicate.noun or predicate.link or predicate.is_passive:
        return
    if predicate.verb in ("joined", "joins") and CHIEF.search(match[1]):
        yield dated(Claim(subject, "ceo_of", object), predicate.dates)
    elif predicate.verb in _APPOINTING and subject.type in (ORGANIZATION, ""):
        yield from (dated(claim, predicate.dates) for claim in role_claims(object, match[1], "", subject))


def _through_a_noun(subject: Name, predicate: Predicate, object: Name) -> Iterator[Claim]:
    verb, head, link = predicate.verb, predicate.noun[-1], predicate.link
    if claims := list(_in_office(subject, predicate, link, object)):
        yield from claims
    elif head in ("headquarters", "office") and (head == "headquarters" or "head" in predicate.noun):
        if (link == "in" and verb in HAVE) or (link == "to" and verb in ("moved", "relocated")):
            yield dated(Claim(subject, "headquartered_in", object), predicate.dates, verb == "had")
    elif verb in BE and (relation := _defining_relation(subject, predicate, object)):
        yield Claim(subject, relation, object)
    elif relation := _noun_relation(predicate):
        yield dated(Claim(subject, relation, object), predicate.dates)


def _noun_relation(predicate: Predicate) -> str | None:
    """ "Signed a deal with" gives `signed_deal_with`, and "is an episode of" gives `episode_of`."""
    verb, noun, link = predicate.verb, predicate.noun, predicate.link
    words = [word for word in noun if word not in DETERMINERS]
    if not words or "'s" in noun or link in ("as", "about", "after", "over", "upon") or not words[-1].isalpha():
        return None
    head = " ".join(words if len(words) == 2 and all(map(is_content, words)) and verb not in BE else words[-1:])
    if verb in BE or verb in ("became", "remains"):
        is_sound = noun[0] in ARTICLES or noun[0] == "one" or head in _LINKING_ADJECTIVES
        # "Was the best player in Spain" does not make `player_in`, nor does "a big fan of" make an office.
        return (
            snake_case(f"{head} {link}")
            if is_sound and head not in _VAGUE_NOUNS and head not in ROLES - {"member"}
            else None
        )
    if verb in _REPORTING or head in _VAGUE_NOUNS or any(word.startswith("@") for word in noun):
        return None
    if predicate.is_passive and noun[0] != "as" and verb not in ("awarded", "given", "granted"):
        return None
    return snake_case(f"{verb} {'as ' if noun[0] == 'as' and not head.startswith('as') else ''}{head} {link}")


def _defining_relation(subject: Name, predicate: Predicate, object: Name) -> str | None:
    head, link = predicate.noun[-1], predicate.link
    kind = NOUN_TYPES.get(head)
    if head == "part" and link == "of":
        return "part_of"
    if predicate.noun[0] not in DETERMINERS:
        return None
    if head == "tributary" or (
        head in ("sequel", "remake", "branch", "unit", "version", "seat") and link in ("of", "to")
    ):
        return f"{head}_{link}"
    is_sited = kind == PLACE or (head in HEAD_TYPES and link == "in" and object.type in (PLACE, ""))
    if link in ("in", "of", "within") and (
        is_sited or (link == "in" and object.type == PLACE and head in ("station", "building", "church", "park"))
    ):
        return "located_in"
    if link == "by" and kind in (WORK, PRODUCT):
        return "created_by"
    return "comes_from" if link == "from" and kind in (PERSON, ORGANIZATION) and object.type != ORGANIZATION else None


def _through_a_verb(subject: Name, predicate: Predicate, object: Name, following: list[str]) -> Claim | None:
    phrase = f"{predicate.verb} {predicate.link}".strip()
    dates = predicate.dates
    if not predicate.link and (predicate.is_passive or (following and is_finite(following[0]))):
        return None
    if phrase in _STATES:
        relation = _state(subject, _STATES[phrase], object, following)
        return dated(Claim(subject, relation, object), dates, predicate.is_over) if relation else None
    if phrase in ("joined", "joins", "rejoined", "started at", "hired by"):
        return dated(Claim(subject, _joining(subject, object, following) or snake_case(phrase), object), dates)
    if phrase in _LEAVING and _is_leaving_a_job(subject, predicate, object, following):
        return _ending(Claim(subject, _joining(subject, object, []) or "works_at", object), dates)
    if (
        phrase in _MOVING
        and _is_person(subject)
        and object.type in (PLACE, "")
        and following[:1] not in (["as"], ["for"])
    ):
        return dated(Claim(subject, "lives_in", object), dates)
    if phrase in ("married", "married to"):
        return dated(
            Claim(subject, "married_to", object), dates, bool(predicate.link) and predicate.is_over and not dates.at
        )
    if predicate.verb in ("located", "situated", "lies") and predicate.link in ("in", "at", "within"):
        return Claim(subject, "located_in", object)
    if predicate.verb == "born" and predicate.link == "to":
        return Claim(subject, "child_of", object) if object.type in (PERSON, "") else None
    if predicate.verb in ("born", "died"):
        return Claim(subject, f"{predicate.verb}_in", object) if predicate.link in ("in", "at") else None
    if phrase in ("is in", "is from", "am from") and object.type == PLACE:
        is_sited = phrase == "is in" and subject.type == PLACE
        return (
            None
            if phrase == "is in" and not is_sited
            else Claim(subject, "located_in" if is_sited else "comes_from", object)
        )
    return (
        dated(Claim(subject, snake_case(phrase), object), dates) if _is_readable(predicate, phrase, following) else None
    )


def _is_readable(predicate: Predicate, phrase: str, following: list[str]) -> bool:
    if (
        phrase in _EMPTY_VERBS
        or phrase in _EMPTY_PHRASES
        or predicate.verb.split()[0] in BE | HAVE | {"said", "says", "did"}
    ):
        return False
    if predicate.is_passive and predicate.link == "to" and phrase in ("hired to", "used to"):
        return False
    # "Made Acme a leader" and "urged Acme to sell" lose their sense without what follows.
    is_cut_short = following[:1] in (["a"], ["an"], ["the"]) or (
        following[:1] == ["to"] and following[1:2] != ["the"] and is_content("".join(following[1:2]))
    )
    return bool(predicate.link) or not is_cut_short


def _state(subject: Name, relation: str, object: Name, following: list[str]) -> str | None:
    if relation == "headquartered_in" and subject.type == PERSON:
        return "lives_in"
    if relation == "works_at" and (object.type not in (ORGANIZATION, "") or subject.type not in (PERSON, "")):
        return None
    if relation == "reports_to" and (object.type not in (PERSON, "") or following[:1] == ["that"]):
        return None
    return None if relation == "leads" and following[:1] in (["to"], ["into"], ["with"], ["by"]) else relation


def _is_person(name: Name) -> bool:
    return name.type == PERSON or (not name.type and name.text.lower() in GIVEN_NAMES)


def _joining(subject: Name, object: Name, following: list[str]) -> str | None:
    if _is_person(object) or object.type not in (ORGANIZATION, ""):
        return None
    if subject.type == PLACE or not MEMBERSHIP_HEADS.isdisjoint(object.text.lower().split()):
        return "member_of"
    is_company = following[:1] in (["for"], ["at"], ["to"], ["with"]) or "".join(following[1:2]).endswith("ing")
    is_company = is_company or (following[:1] in (["on"], ["in"]) and following[1:2] in (["the"], ["a"], ["stage"]))
    return "works_at" if subject.type in (PERSON, "") and (object.type or not is_company) else None


def _is_leaving_a_job(subject: Name, predicate: Predicate, object: Name, following: list[str]) -> bool:
    if subject.type not in (PERSON, "") or _is_person(object):
        return False
    is_sure = predicate.verb not in ("left", "leaves", "departed") or predicate.dates.at or "join" in following
    return object.type == ORGANIZATION or (not object.type and bool(is_sure))


def _ending(claim: Claim, dates: Dates) -> Claim:
    end = dates.at.last if dates.at else dates.end or dates.start
    return claim._replace(valid_to=end, ended=end is None)
