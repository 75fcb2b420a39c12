"""Turn each raw fact into one that the text supports, or count why it was dropped."""

import json
from collections import Counter

from factloom.core.periods import period_of
from factloom.core.records import grouped
from factloom.extract.findings import Findings, FoundFact, FoundName, Name
from factloom.extract.grounding.citations import Ends, cited_by, is_about_another, supporting_sentences
from factloom.extract.grounding.dates import Dates, KeptDate, is_no_date
from factloom.extract.grounding.names import Names
from factloom.extract.grounding.objects import Objects, is_a_thing
from factloom.extract.grounding.text import ChunkText, content_words
from factloom.extract.grounding.wording import Wording
from factloom.extract.reply import RawEntity, RawExtraction, RawFact
from factloom.text.amounts import Amount
from factloom.text.names import fold_name, snake_case

_FIRST_PERSON = frozenset({"i", "me", "myself", "speaker", "the speaker"})
_LONGEST_STATEMENT = 600
_LONGEST_QUALIFIER = 300


def ground(extraction: RawExtraction, text: ChunkText) -> tuple[Findings, Counter[str]]:
    """What the text supports, and counts of what was dropped or repaired."""
    grounder = _Grounder(extraction, text)
    facts = [fact for raw in extraction.facts for fact in grounder.facts(raw)]
    return Findings(grounder.mentions(), facts), +grounder.counts


class _Grounder:
    def __init__(self, extraction: RawExtraction, text: ChunkText) -> None:
        self.text = text
        self.names = Names(text, [entity for entity in extraction.entities if is_a_thing(entity, text)])
        self.dates = Dates(text)
        self.wording = Wording(text, self.dates, self.names.rejected)
        self.objects = Objects(text, self.names, self.dates, self.wording)
        self.counts = Counter({"malformed items": extraction.malformed})
        self.counts["names not in the text"] = len(self.names.rejected)
        self._given = {date for raw in extraction.facts for date in (raw.valid_from, raw.valid_to, raw.object)}

    def mentions(self) -> list[FoundName]:
        """A description that brings in a name or a date from nowhere is left out."""
        mentions = self.names.mentions()
        described = {(found.description, found.refers_to.text) for found in mentions if found.description}
        # A description opens with a capital whether or not its first word is a name.
        invented = {text for text, name in described if self.wording.invents(text[0].lower() + text[1:], name)}
        self.counts["descriptions not in the text"] = len(invented)
        return [found._replace(description="") if found.description in invented else found for found in mentions]

    def facts(self, raw: RawFact) -> list[FoundFact]:
        """One for each passage in which the fact's sentences lie."""
        text, cited = self.text, cited_by(raw, self.text)
        speaker = text.speaker_of(cited)
        said = [speaker if speaker and fold_name(end) in _FIRST_PERSON else end for end in (raw.subject, raw.object)]
        subject, relation = self._subject(said[0]), snake_case(raw.relation)
        is_sound = subject and relation and not self.wording.invents(relation.replace("_", " "))
        target = self.objects.find(said[1], relation, subject, cited) if is_sound else None
        if subject is None or target is None or subject == target.object:
            self.counts["facts not in the text"] += 1
            return []
        given = self.dates.read(raw.valid_from, "first"), self.dates.read(raw.valid_to, "last")
        dates_at = {number for bound in given if bound for number in self.dates.sentences_with(bound)}
        ends = Ends(subject, target.object, self.names.sentences_of(subject), target.sentences, dates_at)
        numbers = supporting_sentences(raw, ends, text)
        if not numbers or is_about_another(numbers, raw, ends, text, self.names):
            self.counts["facts not in the text"] += 1
            return []
        self.counts["sentence numbers repaired"] += numbers != cited
        self.counts.update(raw.faults)
        bounds = self._bounds(raw, given, numbers)
        first, last = (kept and kept.bound for kept in bounds.values())
        fact = FoundFact(0, 0, subject, relation, target.object, first, last, raw.ended)._replace(
            properties=self._properties(raw, target.amount),
            wording=self._statement(raw, ends, numbers),
            kind=raw.kind,
            inferred=tuple(name for name, kept in bounds.items() if kept and kept.is_inferred),
        )
        return [
            fact._replace(start=text.spans[run[0]].start, end=text.spans[run[-1]].end)
            for run in grouped(numbers, lambda number: text.passage_of[number]).values()
        ]

    def _subject(self, spelling: str) -> Name | None:
        """The listed entity that a spelling means, or else a new one if the text holds it."""
        unlisted = RawEntity(spelling, "", "", [])
        return self.names.listed(spelling) or (self.names.add(unlisted) if is_a_thing(unlisted, self.text) else None)

    def _bounds(
        self, raw: RawFact, given: tuple[str | None, str | None], numbers: list[int]
    ) -> dict[str, KeptDate | None]:
        # A model that passes over the sentence's own date for the document's has copied it, and not read it.
        own = tuple(self.dates.named_in(numbers)) if any(given) else ()
        by_document = not own or any(date.startswith(own) for date in self._given)
        first = self.dates.kept(given[0], by_document=by_document) if given[0] else None
        # A small model writes the document's date for "until now", which is no end.
        is_over = raw.ended or given[0] == given[1] or not self.dates.is_today(given[1] or "")
        last = self.dates.kept(given[1], by_document=by_document and is_over) if given[1] else None
        if first and last and period_of(last.bound).precedes(period_of(first.bound)):
            first = last = None
        for written, kept in ((raw.valid_from, first), (raw.valid_to, last)):
            self.counts["dates not in the text"] += kept is None and not is_no_date(written)
        return {"valid_from": first, "valid_to": last}

    def _statement(self, raw: RawFact, ends: Ends, numbers: list[int]) -> str:
        """The model's sentence, or "" if it is of no use. The fact stands either way."""
        if not raw.statement:
            return ""
        names = f"{ends.subject.text} {ends.object.text}"
        listed = " ".join(name.text for name in self.names.places)
        folded = fold_name(raw.statement)
        # Endings vary, so only the start of a word is looked for.
        is_on_topic = any(fold_name(word)[: max(2, len(word) - 2)] in folded for word in content_words(names))
        if self.wording.is_in_another_language(raw.statement, f"{names} {listed}", numbers):
            fault = "statements in another language"
        elif len(raw.statement) > _LONGEST_STATEMENT or not is_on_topic:
            fault = "malformed statements"
        elif self.wording.invents(raw.statement, f"{names} {raw.relation}"):
            fault = "statements not in the text"
        else:
            return raw.statement
        self.counts[fault] += 1
        return ""

    def _properties(self, raw: RawFact, amount: Amount | None) -> str:
        values: dict[str, list[str]] = {}
        for name, value in dict.fromkeys(raw.qualifiers):
            if is_no_date(value):
                continue
            parts = name.replace("_", " "), value
            if any(len(part) > _LONGEST_QUALIFIER or self.wording.invents(part, raw.relation) for part in parts):
                self.counts["qualifiers not in the text"] += 1
            else:
                values.setdefault(name, []).append(value)
        properties: dict[str, str | float] = {name: "; ".join(each) for name, each in values.items()}
        if amount:
            properties["amount"] = int(amount.number) if amount.number == int(amount.number) else float(amount.number)
            properties |= {"unit": amount.unit} if amount.unit else {}
        return json.dumps(properties, ensure_ascii=False, sort_keys=True) if properties else ""
