"""Relations that a predicate states through a noun: "became chief executive of", "is a town in"."""

from collections.abc import Iterator

from factloom.extract.findings import Name, Value
from factloom.extract.rules.claims import Claim, dated, ending
from factloom.extract.rules.grammar import ARTICLES, BE, DETERMINERS, HAVE, SAYING, compiled, word_set
from factloom.extract.rules.kinds import is_kind
from factloom.extract.rules.nouns import (
    KIN,
    NOUN_TYPES,
    OFFICES,
    ORGANIZATION,
    PERSON,
    PLACE,
    PRODUCT,
    ROLES,
    WORK,
    is_site,
)
from factloom.extract.rules.roles import CHIEF, ROLE, Lookup, role_claims
from factloom.extract.rules.sketch import NAME, is_content
from factloom.extract.rules.verbs import Predicate
from factloom.extract.rules.vocabulary import NUMBERS
from factloom.text.names import snake_case

_TAKING_OFFICE = word_set("became become becomes appointed named elected promoted made hired took_over joined")
_HOLDING_OFFICE = BE | word_set("remains remained serves served works worked acts acted")
_LEAVING_OFFICE = word_set("resigned retired stepped_down quit")
_LIKING = word_set("likes loves enjoys prefers hates dislikes adores")
_REPORTING = SAYING - {"began", "continued"} | word_set("thinks thought believes told tells did does do")
_LIGHT_VERBS = word_set("get gets got gave gives hit hits put puts goes went comes came takes sends finds")
_VAGUE_NOUNS = word_set(
    "better best lot bit way thing things time kind sort rest number end case one side front top course fact"
)
_LINKING_ADJECTIVES = word_set("native endemic available responsible adjacent close similar active popular famous home")
_APPOINTING = word_set("appointed appoints named names hired hires elected")
_AS_ROLE = rf"(?:as )?(?:its |the |an? )?({ROLE}) (?!of |at |for )"
_ROLE_ENDING = rf"(?:^| )({ROLE}) $"
_OWNED_ROLE = rf"(?:as )?(?:the |an? )?(?:former )?({NAME}) (?:'s )?{ROLE} $"


def without_object(subject: Name, predicate: Predicate, following: list[str], lookup: Lookup) -> Iterator[Claim]:
    noun = predicate.noun
    if (match := compiled(_OWNED_ROLE).fullmatch(" ".join(noun) + " ")) and (owner := lookup(match[1])):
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
    role = compiled(_ROLE_ENDING).search(noun)
    if not role or link not in ("", "of", "at", "for", "with", "to"):
        return
    for claim in role_claims(subject, role[1], link, owner):
        is_lasting = claim.relation == "founded" or (
            predicate.noun[-1] in KIN and claim.relation not in ("wife_of", "husband_of")
        )
        if verb in _LEAVING_OFFICE:
            yield ending(claim, predicate.dates)
        elif verb in _HOLDING_OFFICE:
            is_over = predicate.is_over if predicate.noun[-1] in OFFICES else predicate.ends(claim.relation)
            yield dated(claim, predicate.dates, claim.ended or (not is_lasting and ("former " in noun or is_over)))
        elif verb in _TAKING_OFFICE and (predicate.is_passive or verb.startswith(("bec", "took"))):
            yield dated(claim, predicate.dates)


def appointment(subject: Name, predicate: Predicate, object: Name, following: list[str]) -> Iterator[Claim]:
    """ "Acme named Ann its CEO", "Ann joined Acme as CEO"."""
    match = compiled(_AS_ROLE).match(" ".join(following) + " . ")
    if match is None or predicate.noun or predicate.link or predicate.is_passive:
        return
    if predicate.verb in ("joined", "joins") and CHIEF.search(match[1]):
        yield dated(Claim(subject, "ceo_of", object), predicate.dates)
    elif predicate.verb in _APPOINTING and subject.type in (ORGANIZATION, ""):
        yield from (dated(claim, predicate.dates) for claim in role_claims(object, match[1], "", subject))


def through_a_noun(subject: Name, predicate: Predicate, object: Name) -> Iterator[Claim]:
    verb, head, link = predicate.verb, predicate.noun[-1], predicate.link
    if claims := list(_in_office(subject, predicate, link, object)):
        yield from claims
    elif head in ("headquarters", "office") and (head == "headquarters" or "head" in predicate.noun):
        if (link == "in" and verb in HAVE) or (link == "to" and verb in ("moved", "relocated")):
            yield dated(Claim(subject, "headquartered_in", object), predicate.dates, verb == "had")
    elif verb in ("studied", "studies") and link == "at":
        yield dated(Claim(subject, "studied_at", object), predicate.dates)
    elif verb in BE and (relation := _defining_relation(subject, predicate, object)):
        yield Claim(subject, relation, object)
    elif relation := _noun_relation(predicate):
        yield dated(Claim(subject, relation, object), predicate.dates, head == "resident" and predicate.is_over)


def _noun_relation(predicate: Predicate) -> str | None:
    """ "Signed a deal with" gives `signed_deal_with`, and "is an episode of" gives `episode_of`."""
    verb, noun, link = predicate.verb, predicate.noun, predicate.link
    words = [word for word in noun if word not in DETERMINERS and word not in NUMBERS]
    if (
        not words
        or noun[-1] in NUMBERS
        or "'s" in noun
        or link in ("as", "about", "after", "over", "upon")
        or not words[-1].isalpha()
    ):
        return None
    head = " ".join(
        words
        if len(words) == 2 and all(map(is_content, words)) and "-" not in words[0] and verb not in BE
        else words[-1:]
    )
    if verb in BE or verb in ("became", "remains"):
        is_plural = head.endswith("s") and head not in ("series", "species", "genus") and not head.endswith("ss")
        is_sound = (noun[0] in ARTICLES and not is_plural) or head in _LINKING_ADJECTIVES
        if noun[0] == "one" and is_kind(head.removesuffix("s")):
            head, is_sound = head.removesuffix("s"), True
        # "Was the best player in Spain" does not make `player_in`, nor does "a big fan of" make an office.
        return (
            snake_case(f"{head} {link}")
            if is_sound and head not in _VAGUE_NOUNS and head not in ROLES - {"member"}
            else None
        )
    if verb in _LIGHT_VERBS:
        return None
    if " " in verb or verb in _REPORTING or head in _VAGUE_NOUNS or any(word.startswith("@") for word in noun):
        return None
    if predicate.is_passive and noun[0] != "as" and verb not in ("awarded", "given", "granted"):
        return None
    return snake_case(f"{verb} {'as ' if noun[0] == 'as' and not head.startswith('as') else ''}{head} {link}")


def _defining_relation(subject: Name, predicate: Predicate, object: Name) -> str | None:
    head, link = predicate.noun[-1], predicate.link
    kind = NOUN_TYPES.get(head)
    if head == "part" and link == "of":
        return "part_of"
    if predicate.noun[-2:] == ["parent", "company"] and link == "of":
        return "owns"
    if predicate.noun[0] not in DETERMINERS:
        return None
    if is_site(head) and object.type in (PLACE, "") and (link in ("in", "within") or (link == "of" and kind == PLACE)):
        return "tributary_of" if (head, link) == ("tributary", "of") else "located_in"
    if link == "by" and kind in (WORK, PRODUCT):
        return "created_by"
    return "comes_from" if link == "from" and kind in (PERSON, ORGANIZATION) and object.type != ORGANIZATION else None
