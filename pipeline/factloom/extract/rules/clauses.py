"""Facts that verbs state: find each subject in a sentence, and read what is said of it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from factloom.extract.findings import Name
from factloom.extract.rules.claims import Claim, Dates
from factloom.extract.rules.context import Context
from factloom.extract.rules.grammar import (
    BE,
    CONJUNCTIONS,
    DETERMINERS,
    PREPOSITIONS,
    SAYING,
    is_adverb,
    is_finite,
    is_past,
    word_set,
)
from factloom.extract.rules.nouns import NOUN_TYPES, PERSON, ROLES
from factloom.extract.rules.predicates import Predicate, Reader
from factloom.extract.rules.relations import find_relations
from factloom.extract.rules.roles import ROLE, Lookup
from factloom.extract.rules.sketch import DATE, NAME, Sketch, is_content

# After one of these, the rest of the sentence is not put forward as true.
_DOUBT = word_set("""
    unless whether suppose supposing imagine assuming assume denied denies deny rumor rumors rumour rumours rumored
    rumoured false untrue doubt doubts hope hopes hoped wish wishes maybe perhaps possibly speculation pretend neither
    nor predict predicts predicted should alleged alleges claims claimed
""")
_BEFORE_A_CLAUSE = (CONJUNCTIONS | SAYING | word_set("after before since as until announced confirmed reported")) - {
    "or"
}
_BRACKETS = re.compile(rf"\( (?!{DATE} (?:-|—|to) {DATE} \) (?!was|is))[^()]*\) ")
_TITLE_BEFORE = re.compile(rf"(?<= )(?:the )?(?:former )?{NAME} (?:'s |-based )?{ROLE} (?={NAME} )")
_LONGEST_ASIDE = 22


class _Subject(NamedTuple):
    names: list[Name]
    start: int
    stop: int
    is_plural: bool = False


class Clauses:
    """Reads one sentence. Afterwards `subjects` holds the names that it was about."""

    def __init__(self, sketch: Sketch, lookup: Lookup, context: Context) -> None:
        text = _TITLE_BEFORE.sub("", _BRACKETS.sub("", sketch.text))
        self._reader = Reader(text.split(), sketch.line.dates)
        self._words, self._word = self._reader.words, self._reader.word
        self._lookup, self._context = lookup, context
        self.subjects: list[Name] = []
        self.is_about_its_subject = False

    def claims(self) -> list[Claim]:
        claims: list[Claim] = []
        doubt = self._first_doubt()
        at = 0
        while at < len(self._words):
            subject = self._subject(at)
            found = list(self._about(subject)) if subject else []
            claims += found if at < doubt else []
            at = subject.stop if subject else at + 1
        return claims

    def _first_doubt(self) -> int:
        words = self._words
        if "?" in words[-3:] or "if" in words or "unless" in words:
            return 0
        denies = [at for at, word in enumerate(words) if word in ("not", "no") and "that" in words[at : at + 4]]
        return min([len(words), *denies, *(at for at, word in enumerate(words) if word in _DOUBT)])

    def _subject(self, at: int) -> _Subject | None:
        word = self._word(at)
        if word in ("he", "she", "i") or (word == "it" and at == self._opening()[1]):
            name = self._context.pronoun(word)
            return _Subject([name], at, at + 1, word == "i") if name else None
        if word == "the" and self._starts_a_clause(at) and (name := self._context.definite(self._word(at + 1))):
            return _Subject([name], at, at + 2)
        if not word.startswith("@") or not (name := self._lookup(word)):
            return None
        start = self._phrase_start(at)
        if not self._starts_a_clause(start):
            return _Subject([name], -1, at + 1)
        partner = self._lookup(self._word(at + 2)) if self._word(at + 1) == "and" else None
        if partner and not any(map(is_finite, self._words[:at])):
            return _Subject([name, partner], start, at + 3, True)
        return _Subject([name], start, at + 1, self._word(at - 1) == "the" and name.text.endswith("s"))

    def _phrase_start(self, at: int) -> int:
        """Where "the Dutch company Acme" starts."""
        if self._word(at - 1) in ROLES or self._word(at - 1) in NOUN_TYPES:
            while is_content(self._word(at - 1)) and not is_finite(self._word(at - 1)):
                at -= 1
        return at - (self._word(at - 1) in DETERMINERS)

    def _starts_a_clause(self, at: int) -> bool:
        before = self._word(at - 1)
        if before in (",", "and") and self._word(at - 2).startswith("@"):
            # Perhaps the end of a list, or of an address.
            return before == "," and self._word(0) in PREPOSITIONS | CONJUNCTIONS and "," not in self._words[: at - 1]
        if before in ("which", "who", "whom") or (before == "that" and self._word(at - 2) in NOUN_TYPES):
            return False
        return (
            before in _BEFORE_A_CLAUSE
            or is_adverb(before)
            or not (before[:1].isalnum() or before[:1] in ("@", "'", "/") or before == "&")
            or before == "'"
        )

    def _opening(self) -> tuple[Dates, int]:
        """A date that leads the sentence, and where the clause after it starts."""
        at = int(self._word(0) in ("but", "and", "then", "later", "however", "-"))
        at += self._word(at) == ","
        dates, stop = self._reader.when(at)
        return dates, stop + (self._word(stop) == ",")

    def _about(self, subject: _Subject) -> Iterator[Claim]:
        at = subject.stop
        if self._word(at) in (",", "who") and (aside := self._aside(subject)):
            yield from self._state(subject, aside)
        if subject.start < 0:
            return
        predicate = self._reader.predicate(self._after_aside(at), subject.is_plural)
        if predicate is None:
            return
        if subject.start and self._word(subject.start - 1) in SAYING and self._word(at) == ",":
            return
        if len(subject.names) == 1:
            self._context.meet_subject(subject.names[0])
        self.subjects += subject.names
        self.is_about_its_subject |= predicate.verb in BE or predicate.is_passive
        opening, start = self._opening()
        if predicate.dates == Dates() and subject.start == start:
            predicate.dates = opening
        for each in self._chain(predicate, subject.is_plural):
            yield from self._state(subject, each)

    def _aside(self, subject: _Subject) -> Predicate | None:
        """ ", who joined Acme" or ", founded by Ann". After "of" or "in" it may be about an earlier noun."""
        at = subject.stop + (self._word(subject.stop) == ",")
        word, name = self._word(at), subject.names[-1]
        before = self._word(subject.stop - 2 - (self._word(subject.stop - 2) == "the"))
        is_sure = before not in ("of", "in", "at", "from", "on", "for", ",", "and") or (
            word == "who" and name.type == PERSON and before != "of"
        )
        if not is_sure or len(subject.names) > 1:
            return None
        if word == "who" or (word == "which" and name.type != PERSON):
            return self._reader.predicate(at + 1)
        is_reduced = is_past(word) and self._word(at + 1) in ("by", "in") and subject.start >= 0
        return self._participle(at) if is_reduced and self._after_aside(subject.stop) > subject.stop else None

    def _participle(self, at: int) -> Predicate:
        predicate = Predicate(self._word(at), ["is"], at + 1)
        self._reader.complete(predicate)
        return predicate

    def _after_aside(self, at: int) -> int:
        """The position of the main verb after ", a company in Oslo,"."""
        if (
            self._word(at) != ","
            or self._word(at + 1) in ("and", "but")
            or self._word(at + 1).startswith("@")
            and self._word(at + 2) not in (",", "'s")
        ):
            return at
        for stop in range(at + 2, min(len(self._words), at + _LONGEST_ASIDE)):
            if self._word(stop) == "," and not self._word(stop + 1).startswith("@"):
                return stop + 1
        return at

    def _chain(self, first: Predicate, is_plural: bool) -> Iterator[Predicate]:
        """A predicate, and those that share its subject: "is a film directed by X and starring Y"."""
        predicate: Predicate | None = first
        while predicate:
            yield predicate
            if first.verb in BE and first.noun[:1] in (["a"], ["an"]):
                predicate = self._next_in_definition(predicate) or self._coordinated(predicate, is_plural)
            else:
                predicate = self._same_verb(predicate) or self._coordinated(predicate, is_plural)

    def _next_in_definition(self, previous: Predicate) -> Predicate | None:
        at = previous.stop
        at += self._word(at) == ","
        at += self._word(at) == "and"
        word = self._word(at)
        if word in ("that", "who", "which") and not previous.objects:
            return self._reader.predicate(at + 1)
        if word in ("starring", "featuring"):
            objects, stop = self._reader.objects(at + 1)
            return Predicate("stars" if word == "starring" else "features", [], stop, objects=objects)
        is_about_the_object = previous.objects and at == previous.stop
        return self._participle(at) if is_past(word) and not is_about_the_object else None

    def _same_verb(self, previous: Predicate) -> Predicate | None:
        """The second link in "was founded in Oslo by Ann", and the owner in "joined Acme as its CEO"."""
        at = self._reader.when(previous.stop)[1]
        if previous.is_passive and previous.objects and previous.link != "by" and self._word(at) == "by":
            objects, stop = self._reader.objects(at + 1)
            return replace(previous, link="by", objects=objects, stop=stop) if objects else None
        return None

    def _coordinated(self, previous: Predicate, is_plural: bool) -> Predicate | None:
        """The verb after "and", if no other verb or subject comes first."""
        for at in range(previous.stop, len(self._words)):
            word = self._word(at)
            if word in ("and", "but") and (predicate := self._reader.predicate(at + 1, is_plural)):
                if previous.is_passive and not predicate.auxiliaries and predicate.link == "by":
                    predicate.auxiliaries = previous.auxiliaries
                predicate.is_asserted &= previous.is_asserted or word == "but" or bool(predicate.auxiliaries)
                return predicate
            if (
                is_finite(word)
                or word in CONJUNCTIONS - {"and"}
                or word in (";", ":", '"', "—", "he", "she", "they", "i")
            ):
                break
        return None

    def _state(self, subject: _Subject, predicate: Predicate) -> Iterator[Claim]:
        if not predicate.is_asserted:
            return
        if not predicate.objects and not predicate.noun and self._word(predicate.stop) == "and":
            predicate = self._sharing_objects(predicate)
        following = self._words[predicate.stop : predicate.stop + 3]
        for name in subject.names:
            yield from find_relations(name, predicate, following, self._lookup)

    def _sharing_objects(self, predicate: Predicate) -> Predicate:
        """In "wrote and directed X", the first verb has the second's objects."""
        second = self._reader.predicate(predicate.stop + 1)
        is_shared = second and second.is_asserted and not second.noun and not second.auxiliaries
        if second and is_shared and second.link in ("", "by") and predicate.is_passive == (second.link == "by"):
            return replace(second, verb=predicate.verb, auxiliaries=predicate.auxiliaries)
        return predicate
