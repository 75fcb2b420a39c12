"""Keep the words of a pack's other documents out of a document's share, so that purging one leaves no trace in it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

from factloom.core.caches import shared_cache
from factloom.extract.grounding.dates import Dates, is_no_date
from factloom.extract.grounding.text import ChunkText, content_words
from factloom.extract.grounding.wording import YEAR, Wording
from factloom.extract.reply import RawEntity, RawExtraction, RawFact
from factloom.text.dates import MONTHS, WEEKDAYS
from factloom.text.names import HONORIFICS, LEGAL_SUFFIXES, fold_name, split_qualifier
from factloom.text.terms import terms
from factloom.text.words import folded_words

# The words with which a model classifies and relates any subject. One of them alone tells nothing of a document.
_GENERAL_WORDS = """
    about according across actor affiliated after against album also among announced another appeared appointed area
    around artist associated attended author award based became before began belongs between birth body book border born
    brand building built business called capital cast category caused character child city club company composed concept
    concerns contains continent country county covers created current date described designed developed directed
    director district division during each early educated employee ended episode established event family featured field
    film first followed formed former founded founder game gave genre government group head held holds home hosted
    included industry institution involved known language large last later launched leader led length level like lives
    local located location made main major maker managed many member more most moved music name national nationality
    near new not number occupation occurred offered official old one only opened operated organization origin other over
    owned owner parent part participated people performed period person place planned played player population position
    preceded previous produced producer product professional provided published publisher ranked received recorded
    referred region related released reported represented result role run said same school season second series served
    service set several shown since site size some song source speaker sport started state status studied subject
    succeeded supported system team term than three through time title took topic total town two type under unit until
    used version were while within won work world writer written wrote year
"""
_GENERAL = frozenset(terms(_GENERAL_WORDS))
_PARTS_OF_ANY_NAME = frozenset(terms(" ".join(HONORIFICS | LEGAL_SUFFIXES)))
_CALENDAR = frozenset(terms(" ".join([*MONTHS, *WEEKDAYS])))
# So many words in a row, of which the document lacks so many, are a quotation however general each is.
_WORDS_OF_A_QUOTATION, _LACKING_IN_A_QUOTATION = 4, 2
_CAPITALISED_WITHIN = re.compile(r"(?<=[\w,] )[A-Z][a-z]{2,}\b")
_PLAIN_RELATION = "related_to"
_BORROWED = "words of another document"


def screens_for(texts: Sequence[ChunkText], instructions: str) -> list["Borrowing"]:
    """The model has the words of its instructions, with the ontology's, from no document."""
    own = [
        set(terms(" ".join([*text.headings, *text.chunk.speakers, *text.sentences, text.chunk.date or ""])))
        for text in texts
    ]
    anywhere = set().union(*own) - _PARTS_OF_ANY_NAME
    runs = {run for text in texts for run in _runs([word.folded for word in text.words])}
    general = _GENERAL.union(terms(instructions.replace("_", " ")))
    # Such as Will, which is passed over as a function word elsewhere.
    capitalised = (word for text in texts for line in text.sentences for word in _CAPITALISED_WITHIN.findall(line))
    names = {word.lower() for word in capitalised if not content_words(word)}
    return [Borrowing(text, its, anywhere - its, runs, general, names) for text, its in zip(texts, own, strict=True)]


@cache
def _everyday_verbs() -> frozenset[str]:
    # The rules' patterns take long to compile, and the first calls must not wait for them.
    from factloom.extract.rules.words.grammar import BASE_VERBS, IRREGULAR_PAST, SAYING

    return frozenset(terms(" ".join(BASE_VERBS | IRREGULAR_PAST | SAYING)))


@shared_cache(2_000)
def _terms_of(words: str) -> tuple[str, ...]:
    """Each document of a pack is asked about the same names."""
    return tuple(terms(words.replace("_", " ")))


def _runs(words: Sequence[str]) -> Iterator[tuple[str, ...]]:
    return zip(*(words[at:] for at in range(_WORDS_OF_A_QUOTATION)), strict=False)


class Borrowing:
    """The test, for one document, of whether words have something that only the others of its pack say."""

    def __init__(
        self,
        text: ChunkText,
        own: set[str],
        foreign: set[str],
        runs: set[tuple[str, ...]],
        general: frozenset[str],
        names: set[str],
    ) -> None:
        self._text, self._own, self._foreign, self._runs, self._general = text, own, foreign, runs, general
        self._foreign_names = names.difference(word.folded for word in text.words)
        self._dates = Dates(text)
        self._wording = Wording(text, self._dates, [])
        self.dropped: Counter[str] = Counter()

    def share_held(self, words: str) -> float:
        """The share of the words that the document has."""
        wanted = _terms_of(words)
        return sum(map(self._own.__contains__, wanted)) / len(wanted) if wanted else 0

    def is_in(self, words: str) -> bool:
        """For a sentence or a label, whose first word may have a capital without being a name."""
        return self.is_in_name(words[:1].lower() + words[1:])

    def is_in_name(self, words: str) -> bool:
        words = words.replace("_", " ")
        if self._has_a_foreign_name(words):
            return True
        if self._foreign.isdisjoint(terms(words)):
            return False
        for word in content_words(words):
            stems = self._foreign.intersection(terms(word)) - (self._general if word.islower() else set())
            if stems and all(stem.isdecimal() or stem in _CALENDAR for stem in stems):
                # The model may have worked a date out, or written the document's own number in another way.
                if self._wording.invents(words) or self._is_a_stray_month(word, words):
                    return True
            elif stems and not self._text.forms_of(word):
                return True
        return any(
            run in self._runs and len(self._foreign.intersection(terms(" ".join(run)))) >= _LACKING_IN_A_QUOTATION
            for run in _runs(folded_words(words))
        )

    def screened(self, entities: Sequence[RawEntity], facts: Sequence[RawFact]) -> RawExtraction:
        """What is borrowed is left out. An entity goes by the document's own name for it, if it has one."""
        kept = []
        renamed: dict[str, str] = {}
        for entity in entities:
            aliases = [alias for alias in entity.aliases if not self.is_in_name(alias)]
            if name := self._own_name(entity, aliases):
                kept.append(RawEntity(name, self._or(entity.type), self._or(entity.description), aliases))
                renamed |= {fold_name(entity.name): name} if name != entity.name else {}
            else:
                self.dropped["names not in the text"] += 1
        own = []
        for fact in facts:
            subject, target = (renamed.get(fold_name(end), end) for end in (fact.subject, fact.object))
            if self.is_in_name(subject) or self.is_in_name(target):
                self.dropped["facts not in the text"] += 1
            else:
                own.append(self._fact(fact._replace(subject=subject, object=target)))
        return RawExtraction(kept, own, 0)

    def _is_a_stray_month(self, word: str, words: str) -> bool:
        """With no year beside it there is no date to check, so only the month of the document's own may stand."""
        month = MONTHS.get(word.lower())
        return bool(month) and not YEAR.search(words) and f"{month:02}" != (self._text.chunk.date or "")[5:7]

    def _has_a_foreign_name(self, words: str) -> bool:
        return bool(self._foreign_names) and not self._foreign_names.isdisjoint(folded_words(words))

    def _own_name(self, entity: RawEntity, aliases: Sequence[str]) -> str | None:
        bare = split_qualifier(entity.name)[0]
        if whole := next((name for name in (entity.name, bare) if not self.is_in_name(name)), None):
            return whole
        return next((alias for alias in aliases if self._text.places(alias)), None)

    def _fact(self, fact: RawFact) -> RawFact:
        self.dropped.update(fact.faults)
        return fact._replace(
            relation=self._relation(fact.relation),
            valid_from=self._date(fact.valid_from, "first"),
            valid_to=self._date(fact.valid_to, "last"),
            statement=self._or(fact.statement),
            qualifiers=tuple((name, value) for name, value in fact.qualifiers if self._or(f"{name}: {value}")),
        )

    def _relation(self, name: str) -> str:
        """A fact says little without its relation, so an everyday verb counts as the model's own word there."""
        if not self.is_in(name):
            return name
        said = name.replace("_", " ")
        words = [word for word in said.split() if not _everyday_verbs().issuperset(terms(word))]
        is_borrowed = len(said.split()) >= _WORDS_OF_A_QUOTATION or self._has_a_foreign_name(said)
        return self._or(name, _PLAIN_RELATION) if is_borrowed or self.is_in(" ".join(words)) else name

    def _date(self, given: str, end: str) -> str:
        """As a bound, cut to what the document supports. Another's date is in its header, and not among its words."""
        if is_no_date(given):
            return ""
        bound = self._dates.read(given, end)
        kept = self._dates.kept(bound) if bound else None
        self.dropped["dates not in the text"] += kept is None
        return kept.bound if kept else ""

    def _or(self, words: str, otherwise: str = "") -> str:
        if not self.is_in(words):
            return words
        self.dropped[_BORROWED] += 1
        return otherwise
