"""Read a verb with its auxiliaries: "has since been based", "used to work"."""

from dataclasses import dataclass, field, replace

from factloom.extract.rules.claims import EXCLUSIVE, Dates
from factloom.extract.rules.grammar import (
    AUXILIARIES,
    BASE_VERBS,
    BE,
    FUNCTION_WORDS,
    MODALS,
    NEGATIONS,
    PRESENT_VERBS,
    is_adverb,
    is_past,
    past_tense,
    simple_past,
    third_person,
    word_set,
)
from factloom.extract.rules.nouns import NOUN_TYPES, ROLES

PARTICLES = word_set("up out down off over back away")
_FORMERLY = word_set("formerly previously once originally")
_BEFORE_A_VERB = AUXILIARIES | NEGATIONS | {"once", "since"}
_ONGOING = {"working": "works", "living": "lives", "studying": "studies", "leading": "leads", "using": "uses"}


@dataclass
class Predicate:
    """`noun` is what stands between the verb and the link, as in "is | a founder | of". Objects are sketch words."""

    verb: str
    auxiliaries: list[str]
    stop: int
    is_asserted: bool = True
    formerly: bool = False
    noun: list[str] = field(default_factory=list)
    link: str = ""
    objects: list[str] = field(default_factory=list)
    dates: Dates = field(default_factory=Dates)

    @property
    def is_passive(self) -> bool:
        return is_past(self.verb) and not BE.isdisjoint(self.auxiliaries)

    @property
    def is_over(self) -> bool:
        """Whether a state told this way no longer holds. "Has worked there" is current only with "since"."""
        tense = self.auxiliaries[0] if self.auxiliaries else self.verb
        if tense in ("has", "have"):
            return self.formerly or not (self.dates.start or "been" in [*self.auxiliaries, self.verb])
        return self.formerly or tense in ("was", "were", "had") or is_past(tense)

    def ends(self, relation: str) -> bool:
        """A story tells even lasting states in the past tense, so that alone ends only an exclusive one."""
        return self.is_over and (self.formerly or relation in EXCLUSIVE or self.dates != Dates())


def read_verb(words: list[str], at: int, is_plural: bool) -> Predicate | None:
    """A predicate that has only its verb so far."""
    return _idiom(words, at, is_plural) or _plain_verb(words, at, is_plural)


def _idiom(words: list[str], at: int, is_plural: bool) -> Predicate | None:
    match words[at : at + 4]:
        case ["no", "longer", *_]:
            predicate = _plain_verb(words, at + 2, is_plural)
            return replace(predicate, formerly=True) if predicate else None
        case ["is" | "are" | "am" as verb, "no", "longer", _]:
            predicate = _plain_verb([*words[: at + 2], verb, *words[at + 3 :]], at + 2, is_plural)
            return replace(predicate, formerly=True) if predicate else None
        case ["used", "to", verb, *_] if verb in BASE_VERBS or verb == "be":
            return Predicate("was" if verb == "be" else third_person(verb), [], at + 3, formerly=True)
        case ["went", "on", "to", verb] if verb in BASE_VERBS:
            return Predicate(past_tense(verb), [], at + 4)
        case ["started" | "began", "working", *_]:
            return Predicate("started working", [], at + 2)
    return None


def _plain_verb(words: list[str], start: int, is_plural: bool) -> Predicate | None:
    at = start
    while at < len(words) and (words[at] in _BEFORE_A_VERB or is_adverb(words[at])):
        at += 1
    before, (word, following) = words[start:at], [*words[at : at + 2], "", ""][:2]
    auxiliaries = [each for each in before if each in AUXILIARIES]
    is_active = BE.isdisjoint(auxiliaries)
    if word in _ONGOING and auxiliaries and following not in PARTICLES:
        verb = _ONGOING[word]
    elif is_past(word):
        verb = simple_past(word) if is_active else word
    elif word in BASE_VERBS and (is_plural or auxiliaries) and is_active:
        verb = third_person(word)
    elif auxiliaries:
        verb, at = auxiliaries.pop(), at - 1
    elif word in PRESENT_VERBS or _is_unlisted_verb(words, at):
        verb = word
    else:
        return None
    is_asserted = MODALS.isdisjoint(before) and NEGATIONS.isdisjoint(before) and word != "no"
    return Predicate(verb, auxiliaries, at + 1, is_asserted, not _FORMERLY.isdisjoint(before))


def _is_unlisted_verb(words: list[str], at: int) -> bool:
    """In a whole sentence as bare as "Io orbits Jupiter.", the middle word can be nothing else."""
    match words:
        case [_, word, "the", name, "."] | [_, word, name, "."] if at == 1 and name.startswith("@"):
            is_noun = word[:-1] in ROLES or word[:-1] in NOUN_TYPES
            return word.isalpha() and word.endswith("s") and word not in FUNCTION_WORDS and not is_noun
    return False
