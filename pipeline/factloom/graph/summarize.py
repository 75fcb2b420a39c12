"""Community reports: choose the facts that matter, and quote them."""

from collections import Counter
from collections.abc import Collection, Sequence
from math import log
from typing import NamedTuple

from factloom.core.records import EvidenceRow, FactRow, ReportRow, digest

_FACTS_SHOWN = 12
_FACTS_CONSIDERED = 200
_QUOTES_IN_A_SUMMARY = 4
_NAMES_IN_A_TITLE = 3
_LONG_QUOTE = 250


class Finding(NamedTuple):
    """A fact as a report's writer sees it: in words, with its entities' names and one source sentence."""

    fact: FactRow
    text: str
    names: tuple[str, ...]
    quote: str
    evidence: EvidenceRow

    @property
    def unnamed(self) -> int:
        """How many of the entities the sentence leaves to a pronoun or to its context."""
        return sum(not any(word in self.quote for word in name.split()) for name in self.names)

    @property
    def basis(self) -> str:
        return digest(self.text, self.quote, length=16)


def leading_facts(entities: Collection[str], facts: Sequence[FactRow]) -> list[FactRow]:
    """Well-attested facts among a community's central entities, spread over entities and relations."""
    degree = Counter(entity for fact in facts for entity in fact.entities if entity in entities)

    def weight(fact: FactRow) -> float:
        centrality = sum(log(1 + degree[entity]) for entity in fact.entities)
        is_inside = all(entity in entities for entity in fact.entities)
        return (centrality + 2 * log(fact.support) + bool(fact.valid_from)) * (1 if is_inside else 0.3)

    left = {fact: weight(fact) for fact in sorted(facts, key=lambda f: (-weight(f), f.id))[:_FACTS_CONSIDERED]}
    chosen: list[FactRow] = []
    while left and len(chosen) < _FACTS_SHOWN:
        chosen.append(best := max(left, key=left.__getitem__))
        del left[best]
        for fact in left:
            shared = len(set(fact.entities) & set(best.entities))
            left[fact] *= (1.0, 0.9, 0.5)[shared] * (0.8 if fact.relation == best.relation else 1)
    return chosen


def extractive_report(community: str, findings: Sequence[Finding]) -> ReportRow:
    uses = Counter(name for finding in findings for name in finding.names)
    names = [name for name, _ in uses.most_common(_NAMES_IN_A_TITLE)]
    title = " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
    clearest = sorted(findings, key=lambda finding: (finding.unnamed > 0, not _is_plain(finding.quote)))
    quotes = list(dict.fromkeys(finding.quote for finding in clearest))[:_QUOTES_IN_A_SUMMARY]
    return report_of(community, title, " ".join(quotes), [f for f in clearest if f.quote in quotes], findings, None)


def _is_plain(quote: str) -> bool:
    """A whole sentence of modest length, and no headline or caption."""
    return len(quote) <= _LONG_QUOTE and not quote[0].isdigit() and quote.rstrip("\"'”’)").endswith((".", "。"))


def report_of(
    community: str, title: str, summary: str, cited: Sequence[Finding], shown: Sequence[Finding], model: str | None
) -> ReportRow:
    cited_ids, shown_ids = (tuple(finding.fact.id for finding in findings) for findings in (cited, shown))
    return ReportRow(community, title, summary, cited_ids, shown_ids, tuple(finding.basis for finding in shown), model)
