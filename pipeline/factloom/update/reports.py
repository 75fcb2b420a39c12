"""Keep reports true to the facts, and rewrite those whose communities have changed enough."""

from collections.abc import Callable, Collection, Mapping

from factloom.core.progress import Progress
from factloom.core.records import CitationRow, CommunityRow, OverdueRow, ReportRow
from factloom.errors import FactloomError
from factloom.graph.summarize import extractive_report, model_report
from factloom.models.chat import Chat
from factloom.repository.findings import findings_of, leading_findings
from factloom.store.snapshot import Draft
from factloom.store.tables import CITATIONS, COMMUNITIES, ENTITIES, EVIDENCE, FACTS, OVERDUE, REPORTS
from factloom.update.calls import try_each

_DRIFT_THAT_OUTDATES = 0.1


def withdraw_outdated_reports(draft: Draft) -> None:
    """Where this commit takes away something that a report rests on, quote what is left in its place."""
    since = draft.commit - 1
    renamed = {old.id for old, new in draft.changes(ENTITIES, since) if old and (not new or new.name != old.name)}
    altered = {old.id: old.subject for old, _ in draft.changes(FACTS, since) if old}
    altered |= {old.fact: old.subject for old, _ in draft.changes(EVIDENCE, since) if old}
    citations = draft.find(CITATIONS, "entity", [*renamed, *altered.values()])
    suspects = draft.get(REPORTS, (row.community for row in citations if row.entity in renamed or row.fact in altered))
    findings = findings_of(
        draft, draft.get(FACTS, (id for report in suspects.values() for id in report.shown)).values()
    )

    stand_ins = {}
    for community, report in suspects.items():
        shown = zip(report.shown, report.basis, strict=True)
        if not all(any(finding.basis == basis for finding in findings.get(id, ())) for id, basis in shown):
            stand_ins[community] = [findings[id][0] for id in report.shown if id in findings]
    _put(draft, {id: extractive_report(id, found) if found else None for id, found in stand_ins.items()})
    mark_overdue(draft, stand_ins)


def mark_overdue(draft: Draft, communities: Collection[str]) -> None:
    draft.replace(OVERDUE, draft.get(OVERDUE, communities).values(), map(OverdueRow, communities))


def update_reports(
    draft: Draft, wants_model: Callable[[CommunityRow], bool], chat: Chat | None, progress: Progress
) -> list[FactloomError]:
    """Write the reports that are due. One that the model was to write and did not is quoted, and stays overdue."""
    changes = draft.changes(COMMUNITIES, draft.commit - 1)
    overdue = draft.scan(OVERDUE)
    due = draft.get(COMMUNITIES, (row.community for row in overdue))
    due |= {new.id: new for old, new in changes if new and (not old or new.drift >= _DRIFT_THAT_OUTDATES * new.size)}

    findings = leading_findings(draft, list(due.values()))
    reports: dict[str, ReportRow | None] = {old.id: None for old, new in changes if old and not new}
    reports |= {id: extractive_report(id, findings[id]) for id in due}
    owed = {id for id, community in due.items() if wants_model(community)}
    failures: list[FactloomError] = []
    if chat and owed:
        progress.begin("Writing reports", len(owed))
        written, failures = try_each(lambda id: model_report(id, findings[id], chat), sorted(owed), chat, progress)
        reports |= {report.community: report for report in written}
        owed -= {report.community for report in written}
    _put(draft, reports)
    draft.replace(OVERDUE, overdue, map(OverdueRow, owed))
    draft.replace(COMMUNITIES, due.values(), [community._replace(drift=0) for community in due.values()])
    return failures


def _put(draft: Draft, reports: Mapping[str, ReportRow | None]) -> None:
    new = [report for report in reports.values() if report]
    facts = draft.get(FACTS, (id for report in new for id in report.shown))
    citations = [CitationRow(entity, id, r.community) for r in new for id in r.shown for entity in facts[id].entities]
    draft.replace(REPORTS, draft.get(REPORTS, reports).values(), new)
    draft.replace(CITATIONS, draft.find(CITATIONS, "community", reports), citations)
