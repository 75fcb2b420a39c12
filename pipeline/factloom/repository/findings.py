"""Load the facts that a report is written from, each with its source sentences."""

from collections.abc import Callable, Collection, Iterable, Sequence

from factloom.core.records import CommunityRow, EvidenceRow, FactRow, grouped
from factloom.graph.summarize import Finding, leading_facts
from factloom.graph.wording import fact_text, quotation
from factloom.repository.joins import facts_of, members_of, source_texts
from factloom.repository.tables import Repository

_READABLE_QUOTE_LENGTH = 120
_FACTS_AT_ONCE = 20_000


def leading_findings(repo: Repository, communities: Sequence[CommunityRow]) -> dict[str, list[Finding]]:
    leading = leading_facts_of(repo, communities)
    facts = list({fact for chosen in leading.values() for fact in chosen})
    best = {
        id: found[0]
        for first in range(0, len(facts), _FACTS_AT_ONCE)
        for id, found in findings_of(repo, facts[first : first + _FACTS_AT_ONCE]).items()
    }
    return {id: [best[fact.id] for fact in chosen] for id, chosen in leading.items()}


def leading_facts_of(
    repo: Repository, communities: Sequence[CommunityRow], keep: Callable[[list[FactRow]], list[FactRow]] = list
) -> dict[str, list[FactRow]]:
    members = {id: set(entities) for id, entities in members_of(repo, communities).items()}
    facts = keep(facts_of(repo, {entity for entities in members.values() for entity in entities}))
    by_entity = grouped(((entity, fact) for fact in facts for entity in fact.entities), lambda pair: pair[0])
    return {
        id: leading_facts(entities, list({fact for entity in entities for _, fact in by_entity.get(entity, ())}))
        for id, entities in members.items()
    }


def findings_of(
    repo: Repository, facts: Collection[FactRow], keep: Callable[[list[EvidenceRow]], list[EvidenceRow]] = list
) -> dict[str, list[Finding]]:
    """Each fact with each of its source sentences, the most readable first."""
    entities = repo.entities.get(entity for fact in facts for entity in fact.entities)
    texts = source_texts(repo, keep(repo.evidence.find(fact=(fact.id for fact in facts))))
    evidence = grouped(texts, lambda row: row.fact)

    def described(fact: FactRow) -> Iterable[Finding]:
        text, names = fact_text(fact, entities), tuple(entities[id].name for id in fact.entities)
        return (Finding(fact, text, names, quotation(texts[row]), row) for row in evidence[fact.id])

    def awkwardness(finding: Finding) -> tuple[int, int, str]:
        return finding.unnamed, abs(len(finding.quote) - _READABLE_QUOTE_LENGTH), finding.quote

    return {fact.id: sorted(described(fact), key=awkwardness) for fact in facts}
