"""Reports as a read may see them."""

from collections.abc import Sequence

from factloom.core.records import KINDS, CommunityRow, ReportRow
from factloom.graph.summarize import quoted_report
from factloom.query.view import View
from factloom.repository.excerpts import borne_out, leading_excerpts


def reports_in_view(view: View, communities: Sequence[CommunityRow]) -> dict[str, ReportRow]:
    """A report that rests on anything outside the filters is made afresh, from quotations that pass them."""
    view, repo = view.for_text(), view.repo
    reports = repo.reports.get(community.id for community in communities)
    if not view.is_filtered and view.kinds.issuperset(KINDS):
        return reports
    passing = view.keep_facts(repo.facts.get(id for report in reports.values() for id in report.shown).values())
    facts = {fact.id: fact for fact in passing}
    reports = {id: report for id, report in reports.items() if all(fact in facts for fact in report.shown)}
    standing = borne_out(repo, {facts[id] for report in reports.values() for id in report.shown}, view.keep_evidence)
    reports = {id: r for id, r in reports.items() if standing.issuperset(zip(r.shown, r.basis, strict=True))}

    others = [row for row in communities if row.id not in reports]
    leading = leading_excerpts(repo, others, view.keep_facts, view.keep_evidence)
    return reports | {id: quoted_report(id, excerpts) for id, excerpts in leading.items() if excerpts}
