"""A local answer with no model: the few sentences that together cover the question."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from factloom.answer.citations import Answer, Numbering, unmarked
from factloom.answer.labels import labels_for
from factloom.core.records import EvidenceRow, FactRow, PassageRow, cover, grouped
from factloom.graph.excerpts import noted
from factloom.graph.reconcile import validity
from factloom.graph.wording import dates_of, quotation
from factloom.query.present import Span
from factloom.query.view import View
from factloom.search.paths import find_walks
from factloom.search.question import Question
from factloom.search.reading import Reading, read
from factloom.search.relations import relation_terms
from factloom.text.encoding import one_line
from factloom.text.sentences import is_heading
from factloom.text.subjects import terms_stated
from factloom.text.terms import terms

_LONGEST_CHAIN = 5
_CHAINS_KEPT = 12
_SENTENCE_COST = 0.045
_RANK_COST = 0.004
# Of two sentences that cover as much, prefer one that says it in its own words, and as a fact.
_INDIRECT_COST = 0.015
_WRONG_PERIOD_COST = 0.3
_LEAST_COVERAGE = 0.4
_ALTERNATIVES = 4
# Words that ask for something without saying what.
_EMPTY_TERMS = frozenset(
    terms("happen happened change summarize summarise summary tell describe give explain know much many")
)
_SEQUENCE = re.compile(
    r"\b(?:before|after|previous(?:ly)?|prior|next|succeed(?:ed)?|preceded?|replaced?)\b", re.IGNORECASE
)


@dataclass(frozen=True, eq=False)
class _Sentence:
    """`covers` holds the question's terms that it says, in its words or by its facts; `context` those of its title.

    `gloss` is a model's statement of it, where only that has some of the question's words.
    """

    span: Span
    text: str
    covers: frozenset[str]
    context: frozenset[str]
    entities: frozenset[str]
    stated: tuple[tuple[EvidenceRow, FactRow], ...]
    cost: float
    heading: frozenset[str]
    is_superseded: bool
    gloss: str


_Chain = tuple[_Sentence, ...]


def quote_answer(view: View, question: Question, passages: Sequence[PassageRow]) -> Answer:
    sentences = _sentences(view, question, passages)
    chain = _best_chain(question, sentences)
    if not _is_an_answer(question, chain) or _misses_the_period(question, sentences):
        return Answer()
    quoted = _with_alternatives(view, question, chain, sentences)
    numbering = Numbering()
    labels = labels_for(view, [s.span for s in quoted])
    text = "\n".join(
        f"{unmarked(_glossed(s) + labels[s.span])}{_dates_note(question, s)} {numbering.mark(s.span)}" for s in quoted
    )
    return Answer(text, numbering.spans, find_walks(view, question, [pair for s in quoted for pair in s.stated]))


def _sentences(view: View, question: Question, passages: Sequence[PassageRow]) -> list[_Sentence]:
    documents = view.repo.documents.get(passage.document for passage in passages)
    forms = {(form.document, name): form for form in view.repo.forms.find(document=documents) for name in form.covers}
    mentions = grouped(view.repo.mentions.find(document=documents), lambda row: row.passage)
    stated = grouped(view.stated_in(passages), lambda pair: pair[0].passage)
    passing = set(view.keep_facts({fact for pairs in stated.values() for _, fact in pairs}))
    asked = {entity.id: terms(key) for key, found in question.names.items() for entity in found}

    sentences = []
    for rank, passage in enumerate(passages):
        reading, heading = read(passage), frozenset[str]()
        for (start, end, _), words in zip(reading.sentences, reading.sentence_terms, strict=True):
            heading = words.intersection(question.weights) if is_heading(passage.text[start:end]) else heading
            here = [pair for pair in stated.get(passage.id, ()) if pair[0].start < end and start < pair[0].end]
            kept = tuple(pair for pair in here if pair[1] in passing)
            if (here and not kept) or is_heading(passage.text[start:end]) or len(words) < 2:
                continue
            facts = [fact for _, fact in kept]
            named = [
                forms[m.document, cover(m.full_name, m.type)]
                for m in mentions.get(passage.id, ())
                if start <= m.start < end and (m.document, cover(m.full_name, m.type)) in forms
            ]
            entities = frozenset([*(form.entity for form in named), *(id for fact in facts for id in fact.entities)])
            said = {*words, *heading, *(term for id in entities for term in asked.get(id, ()))}
            said.update(term for fact in facts for term in relation_terms(view.ontology, fact.relation))
            # A statement may rest on several sentences, and speaks only for the one that is most like it.
            own = [row for row, _ in kept if terms_stated(row) and _likest(reading, row) == start]
            gloss = max(own, key=lambda row: question.share(terms_stated(row) - said), default=None)
            glossed = (terms_stated(gloss) - said) & question.weights.keys() if gloss else set()
            said |= glossed
            kinds = (word for form in named for word in (form.type, *view.ontology.type(form.type).synonyms))
            context = {*reading.title_terms, *terms(" ".join(kinds))}
            cost = _SENTENCE_COST + _RANK_COST * rank + 0.00002 * (end - start) - 0.01 * bool(facts)
            cost += _INDIRECT_COST * (bool(glossed) + any(not fact.can_hold for fact in facts))
            if (
                question.period
                and not question.windows
                and (dated := [fact for fact in facts if fact.valid_from or fact.valid_to])
            ):
                if any(map(question.is_timely, dated)):
                    said.update(question.period_terms)
                else:
                    cost += _WRONG_PERIOD_COST
            wanted = question.weights.keys()
            span = Span(passage.id, start, end)
            sentences.append(
                _Sentence(
                    span,
                    passage.text[start:end],
                    frozenset(said & wanted),
                    frozenset(context & wanted),
                    entities,
                    kept,
                    cost,
                    heading,
                    documents[passage.document].is_version,
                    noted(gloss.wording, "", gloss.properties).strip() if gloss and glossed else "",
                )
            )
    return sentences


def _likest(reading: Reading, row: EvidenceRow) -> int:
    """Where the sentence starts that has the most words of a statement, among those that it cites."""
    stated = terms_stated(row)
    shared = {
        start: len(words & stated)
        for (start, end, _), words in zip(reading.sentences, reading.sentence_terms, strict=True)
        if row.start < end and start < row.end
    }
    return max(shared, key=shared.__getitem__)


def _coverage(question: Question, chain: _Chain) -> float:
    said = {term for sentence in chain for term in sentence.covers}
    context = {term for sentence in chain for term in sentence.context} - said - _EMPTY_TERMS
    covered = question.share(said - _EMPTY_TERMS) + 0.7 * question.share(context)
    return covered / max(1e-9, 1 - question.share(_EMPTY_TERMS))


def _best_chain(question: Question, sentences: Sequence[_Sentence]) -> _Chain:
    """Each sentence after the first shares an entity with an earlier one or with the question, and adds to them."""

    def worth(chain: _Chain) -> float:
        return _coverage(question, chain) - sum(sentence.cost for sentence in chain)

    def follows(chain: _Chain, sentence: _Sentence) -> bool:
        known = {id for earlier in chain for id in earlier.entities} | question.entities.keys()
        adds = any(all(term not in earlier.covers for earlier in chain) for term in sentence.covers)
        return adds and (
            not known.isdisjoint(sentence.entities) or bool(sentence.context & question.name_terms) or not known
        )

    best: _Chain = ()
    beam: list[_Chain] = [()]
    for _ in range(_LONGEST_CHAIN):
        longer = {frozenset((*c, s)): (*c, s) for c in reversed(beam) for s in sentences if follows(c, s)}
        beam = sorted(longer.values(), key=worth, reverse=True)[:_CHAINS_KEPT]
        best = max([best, *beam[:1]], key=worth)
    return best


def _is_an_answer(question: Question, chain: _Chain) -> bool:
    """It must say something of what is asked, besides naming what the question names."""
    asked = question.weights.keys() - question.name_terms - question.period_terms - _EMPTY_TERMS
    says_something = not asked or any(asked & sentence.covers for sentence in chain)
    return says_something and _coverage(question, chain) >= _LEAST_COVERAGE and not question.names_a_stranger


def _misses_the_period(question: Question, sentences: Sequence[_Sentence]) -> bool:
    """Whether all that is known of the question's entities, on what it asks, held at other times."""
    about = [
        s for s in sentences if not question.entities.keys().isdisjoint(s.entities) or s.context & question.name_terms
    ]
    facts = [
        fact
        for s in about
        for fact in _asked_facts(question, s)
        if not question.entities.keys().isdisjoint(fact.entities)
    ]
    return (
        bool(facts)
        and not any(map(question.is_timely, facts))
        and not any(question.period_terms.intersection(terms(s.text)) for s in about)
    )


def _asked_facts(question: Question, sentence: _Sentence) -> list[FactRow]:
    return [fact for _, fact in sentence.stated if question.relation_share(fact)]


def _with_alternatives(
    view: View, question: Question, chain: _Chain, sentences: Sequence[_Sentence]
) -> list[_Sentence]:
    """The last step may have several answers, such as the employers that someone has had. Give them in time's order."""
    *earlier, last = chain
    known = {id for sentence in earlier for id in sentence.entities} or set(question.entities)

    def slots(fact: FactRow) -> set[tuple[str, int, str]]:
        return {(fact.relation, side, id) for side, id in enumerate(fact.entities) if id in known}

    own = _asked_facts(question, last)
    wanted = {slot for fact in own if not known.issuperset(fact.entities) or fact.value_type for slot in slots(fact)}
    if _SEQUENCE.search(question.text) and (question.windows or not question.period):
        # "Before BigTech" names one step of a sequence, and asks for its neighbours.
        own = [fact for sentence in chain for fact in _asked_facts(question, sentence)]
        for fact in own:
            side = int(view.ontology.relation(fact.relation).one_at_a_time == "subject" and not fact.value_type)
            wanted.add((fact.relation, side, fact.entities[side]))
            known.add(fact.entities[side])
        earlier = [sentence for sentence in earlier if not _asked_facts(question, sentence)]
    answers = {fact: sentence for sentence in chain for _, fact in sentence.stated if fact in own}
    for sentence in sentences:
        for _, fact in sentence.stated:
            if (
                slots(fact) & wanted
                and fact.can_hold
                and question.is_timely(fact)
                and sentence not in earlier
                and len(answers) < _ALTERNATIVES
            ):
                answers.setdefault(fact, sentence)
    # A question that a heading answers wants what stands under it.
    is_a_section = last.heading and last.covers - question.name_terms <= last.heading
    section = [
        s for s in sentences if is_a_section and (s.span.passage, s.heading) == (last.span.passage, last.heading)
    ]
    in_time = (answers[fact] for fact in sorted(answers, key=validity))
    return list(dict.fromkeys([*earlier, *in_time, *section[:_ALTERNATIVES], last]))


def _glossed(sentence: _Sentence) -> str:
    return quotation(sentence.text) + (f" (that is: {one_line(sentence.gloss)})" if sentence.gloss else "")


def _dates_note(question: Question, sentence: _Sentence) -> str:
    """A sentence cannot know that a later document ended or disputes what it says."""
    facts = _asked_facts(question, sentence) or [fact for _, fact in sentence.stated]
    bounded = [f for f in facts if f.can_hold and (f.status == "conflicting" or f.end_is_exclusive or f.valid_to)]
    is_own = any(row.valid_to or row.ended for row, fact in sentence.stated if fact in bounded[:1])
    if not bounded and sentence.is_superseded:
        return " (from a superseded version)"
    return "" if not bounded or is_own else f" ({dates_of(bounded[0])})"
