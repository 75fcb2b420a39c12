"""A block of facts for an agent's prompt, within a token budget."""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from factloom.core.periods import period_of
from factloom.core.records import EntityRow, EvidenceRow, FactRow, grouped
from factloom.graph.excerpts import days_of, qualifiers_beyond
from factloom.graph.reconcile import merged_properties
from factloom.graph.wording import wording_of
from factloom.models.tokens import count_tokens
from factloom.query.names import find_entity
from factloom.query.present import MOST_EVIDENCE, present_facts
from factloom.query.view import View
from factloom.results import ContextResult
from factloom.search.candidates import Candidates
from factloom.search.modes import find_passages, ranked_facts
from factloom.search.paths import stated_facts
from factloom.search.question import Question
from factloom.text.encoding import one_line

_PASSAGES_READ = 10
_NEIGHBOURS_FOLLOWED = 30
_FACTS_AT_ONCE = 100


def context(
    view: View, name: str | None, asking: tuple[Question, Candidates, str] | None, budget: int
) -> ContextResult:
    lines: list[str] = []
    chosen: list[FactRow] = []
    spent, is_cut = 0, False
    every_kind = view.for_text()
    for fact, line in _worded(every_kind, _by_relevance(every_kind, name, asking)):
        if is_cut := spent + (cost := count_tokens(f"{line}\n")) > budget:
            break
        spent += cost
        lines.append(line)
        chosen.append(fact)
    text = "\n".join(lines)
    holding = [fact for fact in chosen if fact.kind in view.kinds and view.holds(fact)]
    facts = present_facts(view, holding, most=MOST_EVIDENCE)
    return ContextResult(text=text, tokens=count_tokens(text), facts=facts, truncated=is_cut, warnings=view.warnings)


def _by_relevance(view: View, name: str | None, asking: tuple[Question, Candidates, str] | None) -> Iterator[FactRow]:
    """An entity's own facts or those that bear on a text, then the facts of what those name."""
    if name is None and asking is None:
        yield from _newest_first(view.keep_facts(view.repo.facts.all()))
        return
    centre = [] if name is None else [find_entity(view.repo, name).id]
    near = _newest_first(view.facts_of(centre))
    if asking:
        question, candidates, mode = asking
        if name is None:
            hits = find_passages(question, candidates, mode, _PASSAGES_READ)
            stated = stated_facts(view, [hit.row for hit in hits])
            near = [*(fact for _, fact in stated), *_newest_first(view.facts_of(question.entities))]
        else:
            by_id = {fact.id: fact for fact in near}
            stated = [(row, by_id[row.fact]) for row in view.evidence_of(near)]
        near = ranked_facts(question, candidates, near, stated)
    yield from near
    neighbours = list(dict.fromkeys(id for fact in near for id in fact.entities if id not in centre))
    seen = set(near)
    further = (fact for fact in _newest_first(view.facts_of(neighbours[:_NEIGHBOURS_FOLLOWED])) if fact not in seen)
    yield from filter(asking[0].admits, further) if asking else further


def _newest_first(facts: Sequence[FactRow]) -> list[FactRow]:
    def age(fact: FactRow) -> tuple[int, int, str]:
        date = fact.last_stated or fact.valid_from
        return -period_of(date).start if date else 0, -fact.support, fact.id

    return sorted(facts, key=age)


def _worded(view: View, facts: Iterator[FactRow]) -> Iterator[tuple[FactRow, str]]:
    while part := list(islice(facts, _FACTS_AT_ONCE)):
        entities = view.repo.entities.get(id for fact in part for id in fact.entities)
        evidence = grouped(view.evidence_of(part), lambda row: row.fact)
        yield from ((fact, _line(fact, evidence[fact.id], entities)) for fact in part)


def _line(fact: FactRow, evidence: Sequence[EvidenceRow], entities: Mapping[str, EntityRow]) -> str:
    notes = [days_of(fact)]
    if fact.last_stated and not fact.valid_from and not fact.valid_to:
        notes.insert(0 if fact.can_hold else 1, f"as of {fact.last_stated.partition('T')[0]}")
    wording = wording_of(fact, evidence)
    # From the evidence and not the fact, whose own include those of documents that are filtered out.
    properties = qualifiers_beyond(wording, merged_properties(evidence))
    notes += [f"{name}: {json.dumps(value, ensure_ascii=False)}" for name, value in properties.items()]
    target = f": {fact.object}" if fact.value_type else f" {entities[fact.object].name}"
    said = wording or f"{entities[fact.subject].name} {fact.relation.replace('_', ' ')}{target}"
    details = f" ({'; '.join(filter(None, notes))})" if any(notes) else ""
    return one_line(f"- {said}{details}")
