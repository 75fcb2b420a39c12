"""Keep reports true to the facts, and rewrite those whose communities have changed enough."""

from collections.abc import Callable, Collection, Mapping, Sequence

from factloom.core.progress import Progress
from factloom.core.records import CitationRow, CommunityRow, OverdueRow, ReportRow
from factloom.errors import FactloomError, ReplyError
from factloom.graph.summarize import Finding, extractive_report, report_of
from factloom.models.chat import Chat, Task
from factloom.models.replies import INTEGERS, STRING, as_numbers, as_text, object_with, strict_object
from factloom.repository.findings import findings_of, leading_findings
from factloom.repository.tables import Draft
from factloom.update.calls import try_each

_DRIFT_THAT_OUTDATES = 0.1


def withdraw_outdated_reports(draft: Draft) -> None:
    """Where this commit takes away something that a report rests on, quote what is left in its place."""
    since = draft.commit - 1
    renamed = {old.id for old, new in draft.entities.changes(since) if old and (not new or new.name != old.name)}
    altered = {old.id: old.subject for old, _ in draft.facts.changes(since) if old}
    altered |= {old.fact: old.subject for old, _ in draft.evidence.changes(since) if old}
    citations = draft.citations.find(entity=[*renamed, *altered.values()])
    suspects = draft.reports.get(row.community for row in citations if row.entity in renamed or row.fact in altered)
    findings = findings_of(draft, draft.facts.get(id for report in suspects.values() for id in report.shown).values())

    stand_ins = {}
    for community, report in suspects.items():
        shown = zip(report.shown, report.basis, strict=True)
        if not all(any(finding.basis == basis for finding in findings.get(id, ())) for id, basis in shown):
            stand_ins[community] = [findings[id][0] for id in report.shown if id in findings]
    _put(draft, {id: extractive_report(id, found) if found else None for id, found in stand_ins.items()})
    mark_overdue(draft, stand_ins)


def mark_overdue(draft: Draft, communities: Collection[str]) -> None:
    draft.overdue.replace(draft.overdue.get(communities).values(), map(OverdueRow, communities))


def update_reports(
    draft: Draft, wants_model: Callable[[CommunityRow], bool], chat: Chat | None, progress: Progress
) -> list[FactloomError]:
    """Write the reports that are due. One that the model was to write and did not is quoted, and stays overdue."""
    changes = draft.communities.changes(draft.commit - 1)
    overdue = draft.overdue.all()
    due = draft.communities.get(row.community for row in overdue)
    due |= {new.id: new for old, new in changes if new and (not old or new.drift >= _DRIFT_THAT_OUTDATES * new.size)}

    findings = leading_findings(draft, list(due.values()))
    reports: dict[str, ReportRow | None] = {old.id: None for old, new in changes if old and not new}
    reports |= {id: extractive_report(id, findings[id]) for id in due}
    owed = {id for id, community in due.items() if wants_model(community)}
    failures: list[FactloomError] = []
    if chat and owed:
        progress.begin("Writing reports", len(owed))
        written, failures = try_each(lambda id: _model_report(id, findings[id], chat), sorted(owed), chat, progress)
        reports |= {report.community: report for report in written}
        owed -= {report.community for report in written}
    _put(draft, reports)
    draft.overdue.replace(overdue, map(OverdueRow, owed))
    draft.communities.replace(due.values(), [community._replace(drift=0) for community in due.values()])
    return failures


def _put(draft: Draft, reports: Mapping[str, ReportRow | None]) -> None:
    new = [report for report in reports.values() if report]
    facts = draft.facts.get(id for report in new for id in report.shown)
    citations = [CitationRow(entity, id, r.community) for r in new for id in r.shown for entity in facts[id].entities]
    draft.reports.replace(draft.reports.get(reports).values(), new)
    draft.citations.replace(draft.citations.find(community=reports), citations)


def _model_report(community: str, findings: Sequence[Finding], chat: Chat) -> ReportRow:
    first_use: dict[str, int] = {}
    lines = []
    for number, finding in enumerate(findings, 1):
        first = first_use.setdefault(finding.quote, number)
        lines.append(f"[{number}] {finding.text}" + (f": {finding.quote}" if first == number else ""))
    # A name may come from a document that is not quoted, so the reply rests on the entities too.
    rests_on = {id for finding in findings for id in (finding.evidence.document, *finding.fact.entities)}
    title, summary, numbers = chat.ask(REPORT, "\n".join(lines), rests_on)
    cited = [finding for number, finding in enumerate(findings, 1) if number in numbers]
    title = title or extractive_report(community, findings).title
    return report_of(community, title, summary, cited or findings, findings, chat.model_for(REPORT))


def _parse_report(reply: str) -> tuple[str, str, list[int]]:
    fields = object_with(reply, "summary") or {}
    if not as_text(fields.get("summary")):
        raise ReplyError("the model's reply held no report; run again, or use a stronger model")
    return as_text(fields.get("title")), as_text(fields["summary"]), as_numbers(fields.get("facts"))


REPORT = Task("report", strict_object(title=STRING, summary=STRING, facts=INTEGERS), _parse_report)
