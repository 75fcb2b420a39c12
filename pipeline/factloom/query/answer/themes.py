"""Choose the community reports that matter to a question, at a cost that does not grow with the corpus."""

from collections import Counter
from math import log
from typing import NamedTuple

from factloom.graph.summarize import Finding
from factloom.query.reports import reports_in_view
from factloom.query.search.candidates import Candidates
from factloom.query.search.question import Question
from factloom.records import CommunityRow, ReportRow
from factloom.shared.findings import findings_of
from factloom.shared.joins import members_of, with_ancestors
from factloom.store.tables import COMMUNITIES, FACTS, REPORTS
from factloom.text.subjects import searched_text
from factloom.text.terms import terms

_CANDIDATES = 60
_SIZE_WEIGHT = 0.15
_KEYWORD_WEIGHT = 0.3
_MOST_SHARED_FACTS = 0.5


class Theme(NamedTuple):
    community: CommunityRow
    report: ReportRow
    findings: list[Finding]


def find_themes(question: Question, candidates: Candidates) -> list[Theme]:
    """The largest top communities, and those at any level that are near the question, without repeats."""
    view, snapshot = candidates.view, candidates.view.snapshot
    top = snapshot.find(COMMUNITIES, "parent", [""])
    if not top:
        return []
    if view.is_filtered:
        passing = Counter(id for fact in view.keep_facts(snapshot.scan(FACTS)) for id in fact.entities)
        sizes = {
            id: sum(entity in passing for entity in entities) for id, entities in members_of(snapshot, top).items()
        }
        top = [row._replace(size=sizes[row.id]) for row in top if sizes[row.id]]
    near = [
        *candidates.nearest(REPORTS, question.vector, _CANDIDATES),
        *candidates.matching(REPORTS, question.weights, _CANDIDATES),
    ]
    largest = sorted(top, key=lambda row: (-row.size, row.id))[:_CANDIDATES]
    communities = with_ancestors(snapshot, (report.community for report in near)) | {row.id: row for row in largest}

    reports = reports_in_view(view, list(communities.values()))
    vectors = candidates.vectors(reports.values())
    unembedded = [report for report in reports.values() if report not in vectors]
    vectors |= dict(zip(unembedded, candidates.embedder.embed(list(map(searched_text, unembedded))), strict=True))

    def worth(report: ReportRow) -> float:
        keywords = question.share(set(terms(searched_text(report))))
        size = log(communities[report.community].size)
        return float(vectors[report] @ question.vector) + _KEYWORD_WEIGHT * keywords + _SIZE_WEIGHT * size

    chosen: list[ReportRow] = []
    cited: set[str] = set()
    for report in sorted(reports.values(), key=lambda report: (-worth(report), report.community)):
        if len(cited.intersection(report.facts)) < _MOST_SHARED_FACTS * len(report.facts):
            chosen.append(report)
            cited.update(report.facts)
    findings = findings_of(snapshot, snapshot.get(FACTS, cited).values(), view.keep_evidence)
    return [Theme(communities[r.community], r, [findings[id][0] for id in r.facts]) for r in chosen]


def coverage_note(candidates: Candidates, themes: list[Theme]) -> str:
    snapshot = candidates.view.snapshot
    covered = {id for ids in members_of(snapshot, (theme.community for theme in themes)).values() for id in ids}
    total = sum(row.size for row in snapshot.find(COMMUNITIES, "parent", [""]))
    return (
        f"Drawn from {len(themes)} community reports, which cover {len(covered) / total:.0%} of the graph's entities."
    )
