"""Community reports with no model: choose the facts that matter, and quote them."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from heapq import nsmallest
from itertools import zip_longest
from math import log, log2

from factloom.core.records import FactRow, Finding, ReportRow, grouped
from factloom.graph.excerpts import Excerpt, label_of

HIGHEST_RATING = 10

_FACTS_QUOTED_FROM = 12
_FACTS_CONSIDERED = 200
_SENTENCES_IN_A_SUMMARY = 4
_NAMES_IN_A_TITLE = 3
_LONG_QUOTE = 250


def fact_weights(entities: Collection[str], facts: Collection[FactRow], count: int) -> dict[FactRow, float]:
    """The `count` weightiest facts, in order: those that are well attested, dated and among central entities."""
    degree = Counter(entity for fact in facts for entity in fact.entities if entity in entities)

    centrality = {entity: log(1 + count) for entity, count in degree.items()}

    def weight(fact: FactRow) -> float:
        ends = [centrality.get(entity, 0.0) for entity in fact.entities]
        return (sum(ends) + 2 * log(fact.support) + bool(fact.valid_from)) * (1 if all(ends) else 0.3)

    return {fact: -lightness for lightness, _, fact in nsmallest(count, ((-weight(f), f.id, f) for f in facts))}


def leading_facts(entities: Collection[str], facts: Collection[FactRow]) -> list[FactRow]:
    """A few weighty facts, spread over entities and relations."""
    weights = fact_weights(entities, facts, _FACTS_CONSIDERED)
    considered, left = list(weights), dict(enumerate(weights.values()))
    ends = [set(fact.entities) for fact in considered]
    chosen: list[FactRow] = []
    while left and len(chosen) < _FACTS_QUOTED_FROM:
        del left[best := max(left, key=left.__getitem__)]
        chosen.append(considered[best])
        for at in left:
            is_alike = considered[at].relation == considered[best].relation
            left[at] *= (1.0, 0.9, 0.5)[len(ends[at] & ends[best])] * (0.8 if is_alike else 1)
    # A read shows states and events by default, and a report must cite something that such a read can see.
    if not any(fact.can_hold for fact in chosen):
        chosen[:0] = fact_weights(entities, [fact for fact in facts if fact.can_hold], 1)
    return chosen


def quoted_report(community: str, excerpts: Sequence[Excerpt]) -> ReportRow:
    """Each finding is a statement that extraction wrote, or else a source's sentence. The first make the summary."""
    clearest = sorted(excerpts, key=_obscurity)
    clearest.insert(0, next((excerpt for excerpt in clearest if excerpt.fact.can_hold), clearest[0]))
    findings = [
        Finding(_sentence(found), tuple(dict.fromkeys(excerpt.fact.id for excerpt in found)))
        for at, found in enumerate(grouped(clearest, lambda e: e.evidence.wording or e.quote).values())
        if at < _SENTENCES_IN_A_SUMMARY or found[0].evidence.wording
    ]
    return ReportRow(
        community,
        title_of(excerpts),
        " ".join(finding.text for finding in findings[:_SENTENCES_IN_A_SUMMARY]),
        tuple(dict.fromkeys(id for finding in findings for id in finding.facts)),
        tuple(excerpt.fact.id for excerpt in excerpts),
        tuple(excerpt.basis for excerpt in excerpts),
        None,
        rating_by_evidence(excerpt.fact for excerpt in excerpts),
        tuple(finding.packed() for finding in findings),
    )


def title_of(excerpts: Sequence[Excerpt]) -> str:
    uses = Counter(name for excerpt in excerpts for name in excerpt.names)
    names = [name for name, _ in uses.most_common(_NAMES_IN_A_TITLE)]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def rating_by_evidence(facts: Iterable[FactRow]) -> int:
    """With no model to judge importance, a point for each doubling of the evidence."""
    return min(HIGHEST_RATING, round(log2(1 + sum(fact.support for fact in facts))))


def in_turns(groups: Iterable[Sequence[str]]) -> tuple[str, ...]:
    """The first of each group, then the second of each, and so on, without repeats."""
    return tuple(dict.fromkeys(id for rank in zip_longest(*groups) for id in rank if id))


def _sentence(excerpts: Sequence[Excerpt]) -> str:
    """What excerpts with the same words say, with the label of any that does not hold."""
    first = max(excerpts, key=lambda excerpt: not excerpt.fact.can_hold)
    if first.evidence.wording:
        return first.text
    labels = dict.fromkeys(f"{label_of(e.fact)}: {e.triple}" for e in excerpts if not e.fact.can_hold)
    return f"{first.quote} ({'; '.join(labels)})" if labels else first.quote


def _obscurity(excerpt: Excerpt) -> tuple[bool, bool]:
    return (False, False) if excerpt.evidence.wording else (excerpt.unnamed > 0, not _is_plain(excerpt.quote))


def _is_plain(quote: str) -> bool:
    """A whole sentence of modest length, and no headline or caption."""
    return len(quote) <= _LONG_QUOTE and not quote[0].isdigit() and quote.rstrip("\"'”’)").endswith((".", "。"))
