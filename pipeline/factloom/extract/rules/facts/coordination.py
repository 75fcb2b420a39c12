"""Find the further predicates of one subject, as in "is a film directed by X and starring Y"."""

from collections.abc import Iterator
from dataclasses import replace

from factloom.extract.rules.facts.predicates import Predicate, PredicateParser
from factloom.extract.rules.facts.roles import Lookup
from factloom.extract.rules.facts.triples import Dates
from factloom.extract.rules.words.grammar import ARTICLES, BE, CONJUNCTIONS, is_finite, is_past, past_tense, word_set
from factloom.extract.rules.words.nouns import PARTS, PLACE, is_site
from factloom.extract.rules.words.vocabulary import COMPASS

_SITING = word_set("born died located situated lies")
_WITHIN = word_set("in of within")
_FURTHER_LINKS = word_set("by on through for from in at")
_WITH_SEVERAL_LINKS = word_set("played plays competed studied taught served worked aired premiered performed appeared")
_SETTINGS = word_set("at for with under alongside on in during")
_ENDS_THE_CLAUSE = (CONJUNCTIONS - {"and"}) | word_set('; : " — he she they i')
_PAST_OF = {
    verb.removesuffix("e") + "ing": past_tense(verb)
    for verb in word_set(
        "appear attend beat compete defeat enter play receive release replace represent return sign study"
    )
} | {"becoming": "became", "winning": "won", "graduating": "graduated", "succeeding": "succeeded"}
_PARTICIPLES = {"starring": "stars", "featuring": "features"}


class PredicateChains:
    """A parser of the predicates that continue an earlier one and share its subject."""

    def __init__(self, parser: PredicateParser, lookup: Lookup) -> None:
        self._parser, self._word, self._lookup = parser, parser.word, lookup

    def of(self, first: Predicate, is_plural: bool) -> Iterator[Predicate]:
        """Yield a predicate and those that follow it."""
        is_definition = first.verb in BE and "".join(first.noun[:1]) in ARTICLES and first.is_asserted
        predicate: Predicate | None = first
        while predicate:
            yield predicate
            predicate = (
                self._wider_place(predicate)
                or self._further_link(predicate)
                or self._repeated_link(predicate)
                or self._participial(predicate)
                or (self._next_in_definition(predicate) if is_definition else None)
                or self._next_post(predicate)
                or self._coordinated(predicate, is_plural)
            )

    def _wider_place(self, previous: Predicate) -> Predicate | None:
        """Continue to a wider place, such as Norway in "was born in Oslo, Norway"."""
        is_a_place = previous.verb in BE and is_site("".join(previous.noun[-1:]))
        if not previous.link or previous.link == "by" or not (is_a_place or previous.verb in _SITING):
            return None
        start = self._parser.when(previous.stop)[1]
        at = start + (self._word(start) == ",")
        if self._word(at) in _WITHIN or self._word(at) == "on":
            at = self._past_a_part(at + 1)
        elif at == start or not previous.objects or previous.link not in _WITHIN:
            return None
        objects, stop = self._parser.objects(at)
        place = self._lookup(objects[0]) if objects else None
        if place is None or place.type not in (PLACE, "") or is_finite(self._word(stop)):
            return None
        return replace(previous, link="in", objects=objects[:1], stop=stop)

    def _past_a_part(self, start: int) -> int:
        """Return the position after a phrase such as "the eastern part of"."""
        for at in range(start, start + 4):
            if self._word(at + 1) == "of" and (self._word(at) in PARTS or self._word(at) in COMPASS):
                return at + 2 if not any(word[0] == "@" for word in self._parser.words[start:at]) else start
        return start

    def _further_link(self, previous: Predicate) -> Predicate | None:
        """Continue with another preposition, as in "was founded in Oslo by Ann" and "moved from Oslo to Rome"."""
        at = self._parser.when(previous.stop)[1]
        link = self._word(at)
        if previous.link == "by":
            is_further = previous.is_passive and link in ("on", "through", "for")
        elif previous.is_passive:
            is_further = link in _FURTHER_LINKS and link != previous.link
        else:
            is_further = (previous.link, link) == ("from", "to") or (previous.verb in BE and link == "by")
            is_further |= previous.verb in _WITH_SEVERAL_LINKS and link in _SETTINGS and link != previous.link
        objects, stop = self._parser.objects(at + 1) if is_further and previous.objects else ([], at)
        dates = self._parser.when(stop)[0] if previous.dates == Dates() else previous.dates
        return replace(previous, link=link, objects=objects, stop=stop, dates=dates) if objects else None

    def _repeated_link(self, previous: Predicate) -> Predicate | None:
        """Continue with the same preposition, as in "played in Oslo in 1990 and in Rome in 1991"."""
        at = self._parser.when(previous.stop)[1]
        link = at + (self._word(at) == ",")
        link += self._word(link) == "and"
        if link == at or not previous.objects or not previous.link or self._word(link) != previous.link:
            return None
        objects, stop = self._parser.objects(link + 1)
        if not objects or is_finite(self._word(stop)) or self._word(stop + 1) in ("he", "she", "it", "they", "the"):
            return None
        return replace(previous, objects=objects, stop=stop, dates=self._parser.when(stop)[0])

    def _participial(self, previous: Predicate) -> Predicate | None:
        """Continue with a participle, as in "won the title, defeating Ann" and "before returning to Oslo"."""
        at = self._parser.when(previous.stop)[1]
        start = at + (self._word(at) == ",")
        start += self._word(start) in ("before", "after", "while", "later")
        verb = _PAST_OF.get(self._word(start))
        if start == at or not verb:
            return None
        predicate = Predicate(verb, [], start + 1, previous.is_asserted)
        self._parser.complete(predicate)
        return predicate

    def _next_post(self, previous: Predicate) -> Predicate | None:
        """Continue to a new job, as in "left Acme to join Beta" and "succeeded Ann as head of Acme"."""
        at = self._parser.when(previous.stop)[1]
        if previous.verb in ("left", "resigned", "quit") and self._word(at) == "to":
            verb = {"join": "joined", "become": "became", "found": "founded"}.get(self._word(at + 1))
            predicate = Predicate(verb, [], at + 2, previous.is_asserted) if verb else None
        elif previous.verb in ("succeeded", "replaced") and not previous.is_passive and self._word(at) == "as":
            predicate = Predicate("became", [], at, previous.is_asserted)
        else:
            return None
        if predicate:
            self._parser.complete(predicate)
            predicate.dates = previous.dates if predicate.dates == Dates() else predicate.dates
        return predicate

    def _next_in_definition(self, previous: Predicate) -> Predicate | None:
        at = previous.stop
        at += self._word(at) == ","
        at += self._word(at) == "and"
        word = self._word(at)
        if word in ("that", "who", "which") and not previous.objects:
            return self._parser.predicate(at + 1)
        if word in _PARTICIPLES:
            objects, stop = self._parser.objects(at + 1)
            return Predicate(_PARTICIPLES[word], [], stop, objects=objects)
        if previous.verb in BE and self._word(at - 1) == "and" and word in ARTICLES:
            predicate = Predicate(previous.verb, previous.auxiliaries, at)
            self._parser.complete(predicate)
            return predicate if predicate.stop > at and not is_finite(self._word(predicate.stop)) else None
        is_about_the_object = previous.objects and at == previous.stop
        return self._parser.participle(at) if is_past(word) and not is_about_the_object else None

    def _coordinated(self, previous: Predicate, is_plural: bool) -> Predicate | None:
        """Continue with the verb after "and", if no other verb or subject comes first."""
        words = self._parser.words
        for at in range(previous.stop, len(words)):
            word = words[at]
            is_serial = word == "," and at == previous.stop and is_past(self._word(at + 1)) and "and" in words[at:]
            if (is_serial or word in ("and", "but")) and (predicate := self._parser.predicate(at + 1, is_plural)):
                predicate.is_asserted &= previous.is_asserted or word == "but" or bool(predicate.auxiliaries)
                if previous.is_passive and not predicate.auxiliaries and predicate.link:
                    predicate.auxiliaries = previous.auxiliaries
                return predicate
            if is_finite(word) or word in _ENDS_THE_CLAUSE:
                break
        return None
