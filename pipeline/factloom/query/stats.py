"""Counts of what an index holds, and of the shape of its graph."""

from collections import Counter

from factloom.graph.cluster import components, degrees_in, edges_of
from factloom.query.view import View
from factloom.repository.joins import members_of
from factloom.repository.setup import Setup, extraction_of
from factloom.repository.tables import Repository
from factloom.results import StatsResult
from factloom.store.lance import ORGANIZED, Lance, Mark


def stats(view: View, lance: Lance) -> StatsResult:
    repo = view.repo
    setup, extraction = Setup.remembered(repo), extraction_of(repo)
    rows = [row for row in repo.documents.all() if view.allows(row)]
    named = view.keep_entities(repo.entities.all())
    known = view.keep_facts(repo.facts.all())
    degrees = degrees_in(known)
    parts = components(degrees.keys(), edges_of(known))
    members = members_of(repo, repo.communities.all())
    communities = [id for id, entities in members.items() if any(entity in degrees for entity in entities)]
    return StatsResult(
        commit=repo.commit,
        model=setup.model,
        embedder=setup.embedder,
        documents=len(rows),
        passages=sum(len(row.passages) for row in rows),
        entities=len(named),
        facts=len(known),
        communities=len(communities),
        reports=len(repo.reports.get(communities)),
        stale=sum(row.is_stale(extraction) for row in rows),
        undated=sum(row.date is None for row in rows),
        conflicts=sum(fact.status == "conflicting" for fact in known),
        entity_types=dict(Counter(row.type or "untyped" for row in named).most_common()),
        relations=dict(Counter(fact.relation for fact in known).most_common()),
        kinds=dict(Counter(fact.kind for fact in known).most_common()),
        components=len(parts),
        largest_component=len(parts[0]) if parts else 0,
        degree_distribution=dict(sorted(Counter(degrees[row.id] for row in named).items())),
        lag=lag(view.head, lance),
        warnings=view.warnings,
    )


def lag(head: Repository, lance: Lance) -> dict[str, int]:
    return {
        "search_index": max(0, head.commit - lance.marks(head.snapshot).get(head.passages.table.name, Mark()).commit),
        "communities": head.commit - head.progress.recall(ORGANIZED, 0),
        "reports": len(head.overdue.all()),
    }
