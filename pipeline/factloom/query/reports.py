"""Reports as a filtered read may see them."""

from collections.abc import Sequence

from factloom.core.records import CommunityRow, ReportRow
from factloom.graph.summarize import extractive_report
from factloom.query.view import View
from factloom.repository.findings import findings_of, leading_facts_of


def reports_in_view(view: View, communities: Sequence[CommunityRow]) -> dict[str, ReportRow]:
    """A report that rests on anything outside the filters is made afresh, from quotations that pass them."""
    repo = view.repo
    reports = repo.reports.get(community.id for community in communities)
    if not view.is_filtered:
        return reports
    shown = view.keep_facts(repo.facts.get(id for report in reports.values() for id in report.shown).values())
    passing = {finding.basis for found in findings_of(repo, shown, view.keep_evidence).values() for finding in found}
    reports = {id: report for id, report in reports.items() if passing.issuperset(report.basis)}

    leading = leading_facts_of(repo, [row for row in communities if row.id not in reports], view.keep_facts)
    findings = findings_of(repo, {fact for facts in leading.values() for fact in facts}, view.keep_evidence)
    return reports | {
        id: extractive_report(id, [findings[fact.id][0] for fact in facts]) for id, facts in leading.items() if facts
    }
