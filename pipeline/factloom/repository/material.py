"""Gather what a model's report on a community could be written from."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from factloom.core.records import HOLDING_KINDS, CommunityRow, FactRow, ReportRow, grouped
from factloom.graph.briefing import Material
from factloom.graph.summarize import fact_weights
from factloom.repository.excerpts import excerpts_of, facts_around
from factloom.repository.joins import members_of, with_ancestors
from factloom.repository.tables import Repository

_FACTS_CONSIDERED = 400
_EXCERPTS_OF_A_FACT = 6


def material_for(
    repo: Repository, communities: Sequence[CommunityRow], written: Mapping[str, ReportRow]
) -> dict[str, Material]:
    """`written` holds the reports that take the place of stored ones."""
    children = repo.communities.find(parent=(community.id for community in communities))
    reports = repo.reports.get(child.id for child in children) | dict(written)
    reported = [child for child in children if child.id in reports and reports[child.id].model]
    members = {id: set(entities) for id, entities in members_of(repo, [*communities, *reported]).items()}
    around = facts_around(repo, {community.id: members[community.id] for community in communities})
    parts = grouped(reported, lambda child: child.parent)

    weights = {}
    for id, facts in around.items():
        part_of = {entity: child.id for child in parts.get(id, ()) for entity in members[child.id]}
        # What is left for a parent to read is its quoted children's facts, and those that join two children.
        uncovered = [
            fact
            for fact in facts
            if len(sides := {part_of.get(entity) for entity in fact.entities if entity in members[id]}) > 1
            or None in sides
        ]
        weights[id] = fact_weights(members[id], uncovered, _FACTS_CONSIDERED)
    excerpts = excerpts_of(repo, {fact for found in weights.values() for fact in found}, described=True)

    worded = {e.evidence.document for found in excerpts.values() for e in found if e.evidence.wording}
    strays = _strays(repo, worded)
    for id, found in weights.items():
        found |= dict.fromkeys(strays.get(id, [])[:_FACTS_CONSIDERED], 0.0)
    excerpts |= excerpts_of(repo, {fact for id in weights for fact in strays.get(id, ())}, described=True)

    excerpts = {id: found[:_EXCERPTS_OF_A_FACT] for id, found in excerpts.items()}
    evidence = [excerpt.evidence for found in excerpts.values() for excerpt in found]
    documents = repo.documents.get(row.document for row in evidence).values()
    starts = {id: start for row in documents for id, start in zip(row.passages, row.starts, strict=True)}
    positions = {row: starts[row.passage] + row.start for row in evidence}
    return {
        id: Material(
            [reports[child.id] for child in parts.get(id, ())],
            [excerpt for fact in found for excerpt in excerpts[fact.id]],
            found,
            members[id],
            positions,
        )
        for id, found in weights.items()
    }


def statement_counts(repo: Repository, communities: Sequence[CommunityRow]) -> dict[str, int]:
    """How many of each community's facts a model wrote a statement for."""
    around = facts_around(repo, members_of(repo, communities))
    evidence = repo.evidence.find(fact=(fact.id for facts in around.values() for fact in facts))
    worded = {row.fact for row in evidence if row.wording}
    return {id: sum(fact.id in worded for fact in facts) for id, facts in around.items()}


def _strays(repo: Repository, documents: Collection[str]) -> dict[str, list[FactRow]]:
    """The plans, claims and denials in these documents whose entities are in no community, by community.

    Each goes to the leaf that its document is most about, and to that leaf's ancestors.
    """
    evidence = [row for row in repo.evidence.find(document=documents) if not row.ends]
    facts = repo.facts.get(row.fact for row in evidence if row.kind and row.kind not in HOLDING_KINDS)
    leaves = repo.members.get(id for row in evidence if facts for id in (row.subject, row.object))
    homes: dict[FactRow, str] = {}
    for rows in grouped(evidence, lambda row: row.document).values():
        votes = Counter(leaves[id].leaf for row in rows for id in (row.subject, row.object) if id in leaves)
        for fact in (facts[row.fact] for row in rows if row.fact in facts and votes):
            if leaves.keys().isdisjoint(fact.entities):
                homes.setdefault(fact, votes.most_common(1)[0][0])
    communities = with_ancestors(repo, homes.values())
    strays: dict[str, list[FactRow]] = {}
    for fact, id in homes.items():
        while id in communities:
            strays.setdefault(id, []).append(fact)
            id = communities[id].parent
    return strays
