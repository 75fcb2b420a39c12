"""Keep reports true to the facts, and rewrite those whose communities have changed enough."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from itertools import accumulate, chain

from factloom.core.progress import Progress
from factloom.core.records import CitationRow, CommunityRow, OverdueRow, ReportRow, grouped, in_parts
from factloom.errors import FactloomError
from factloom.graph.briefing import Briefing, brief
from factloom.graph.profiles import is_structured
from factloom.graph.summarize import leading_facts, quoted_report
from factloom.models.chat import Chat
from factloom.repository.excerpts import borne_out, excerpts_of, leading_excerpts
from factloom.repository.joins import members_of, with_ancestors
from factloom.repository.material import material_for, statement_counts
from factloom.repository.tables import Draft, Repository
from factloom.update.calls import try_each
from factloom.update.reporting import ask_for_report

_DRIFT_THAT_OUTDATES = 0.1
_COMMUNITIES_AT_ONCE = 500
# A commit holds the facts of all the communities that it reports on.
_ENTITIES_IN_A_COMMIT = 100_000
_OVERDUE_WORTH_FORGETTING = 500


def withdraw_outdated_reports(draft: Draft) -> None:
    """Where this commit takes away something that a report rests on, quote what is left in its place."""
    reworded = {old.id for old, new in draft.entities.replaced() if not new or new.name != old.name}
    reworded |= {
        old.entity
        for old, new in draft.forms.replaced()
        if old.description and (not new or (new.description, new.entity) != (old.description, old.entity))
    }
    altered = {old.id: old.subject for old, _ in draft.facts.replaced()}
    altered |= {old.fact: old.subject for old, _ in draft.evidence.replaced()}
    citations = draft.citations.find(entity=[*reworded, *altered.values()])
    citations = [row for row in citations if row.entity in reworded or row.fact in altered]
    doubted = {row.fact for row in citations}
    standing = borne_out(draft, draft.facts.get(doubted).values())

    left = {}
    for community, report in draft.reports.get(row.community for row in citations).items():
        if any(pair[0] in doubted and pair not in standing for pair in zip(report.shown, report.basis, strict=True)):
            facts = draft.facts.get(report.shown).values()
            left[community] = leading_facts({id for fact in facts for id in fact.entities}, facts)
    excerpts = excerpts_of(draft, {fact for facts in left.values() for fact in facts})
    stand_ins = {id: [excerpts[fact.id][0] for fact in facts] for id, facts in left.items()}
    _put(draft, {id: quoted_report(id, found) if found else None for id, found in stand_ins.items()})
    mark_overdue(draft, stand_ins)


def mark_overdue(draft: Draft, communities: Collection[str]) -> None:
    draft.overdue.replace(draft.overdue.get(communities).values(), map(OverdueRow, communities))


def worth_a_call(draft: Draft, communities: Collection[CommunityRow], least: int | None) -> list[CommunityRow]:
    """Those that a model should report on. `least` is the setting `report_min_entities`, or None with no model.

    A few entities may carry a whole document's story. At the top, no parent's report would tell it, so there as
    many statements count for as much as entities do. A community that only tables and Cypher gave has no story to tell.
    """
    if least is None:
        return []
    counts = statement_counts(draft, [row for row in communities if row.size < least and not row.parent])
    large = [row for row in communities if max(row.size, counts.get(row.id, 0)) >= least]
    members = members_of(draft, large)
    extracted = {id for id, row in draft.entities.get(chain(*members.values())).items() if not is_structured(row)}
    return [row for row in large if not extracted.isdisjoint(members[row.id])]


def lacks_reports(repo: Repository) -> bool:
    """Whether some communities are still waiting for their first."""
    overdue = repo.communities.get(row.community for row in repo.overdue.all())
    return len(repo.reports.get(overdue)) < len(overdue)


def update_reports(
    draft: Draft, since: int, least: int | None, chat: Chat | None, progress: Progress, *, all_of_them: bool = False
) -> list[FactloomError]:
    """Write the reports that are due. One that the model was to write and did not is quoted, and stays overdue."""
    _add_drift_from_statements(draft, since)
    changes = draft.communities.changes(draft.commit - 1)
    overdue = draft.overdue.all()
    due = draft.communities.get(row.community for row in overdue)
    due |= {new.id: new for old, new in changes if new and (not old or new.drift >= _DRIFT_THAT_OUTDATES * new.size)}
    waiting = set(due)
    due = due if all_of_them else _first_share(draft, due)
    waiting.difference_update(due)

    reports = {id: quoted_report(id, found) for id, found in leading_excerpts(draft, list(due.values())).items()}
    owed = worth_a_call(draft, due.values(), least)
    failures: list[FactloomError] = []
    if chat and owed:
        progress.begin("Writing reports", len(owed))
        for batch in _children_first(owed):
            written, failed = _model_reports(draft, batch, reports, chat, progress)
            reports |= {report.community: report for report in written}
            failures += failed
    _put(draft, {old.id: None for old, new in changes if old and not new} | reports)
    waiting.update(row.id for row in owed if not reports[row.id].model)
    if len(overdue) > _OVERDUE_WORTH_FORGETTING and waiting != {row.community for row in overdue}:
        # Each later commit reads this table whole, with its closed rows, and nothing needs its history.
        draft.snapshot.start_afresh(draft.overdue.table)
        overdue = draft.overdue.all()
    draft.overdue.replace(overdue, map(OverdueRow, waiting))
    draft.communities.replace(due.values(), [community._replace(drift=0) for community in due.values()])
    return failures


def _first_share(draft: Draft, due: dict[str, CommunityRow]) -> dict[str, CommunityRow]:
    """All of them, unless those that have no report are too many for one commit. Then children go before parents."""
    if sum(row.size for row in due.values()) <= _ENTITIES_IN_A_COMMIT:
        return due
    new = sorted((due[id] for id in due.keys() - draft.reports.get(due).keys()), key=lambda row: (-row.level, row.id))
    count = bisect_left(list(accumulate(row.size for row in new)), _ENTITIES_IN_A_COMMIT) + 1
    return due if count >= len(new) else {row.id: row for row in new[:count]}


def keep_reports(draft: Draft, progress: Progress) -> None:
    """Put back the model's reports that a migration has outdated, resting on the same statements in their new facts."""
    base = draft.base
    update_reports(draft, 0, None, None, progress, all_of_them=True)
    lost = {old.community: old for old, _ in draft.reports.changes(base.commit) if old and old.model}
    lost = {id: lost[id] for id in draft.communities.get(lost)}
    before = excerpts_of(base, base.facts.get(id for report in lost.values() for id in report.shown).values())
    evidence = draft.evidence.find(document=(e.evidence.document for found in before.values() for e in found))
    after = excerpts_of(draft, draft.facts.get(row.fact for row in evidence).values())
    by_statement = {excerpt.evidence.statement: excerpt for found in after.values() for excerpt in found}
    kept = {}
    for id, report in lost.items():
        seen = (
            (fact, by_statement.get(excerpt.evidence.statement))
            for fact, basis in zip(report.shown, report.basis, strict=True)
            for excerpt in before.get(fact, ())
            if basis in excerpt.bases
        )
        if now := {fact: excerpt for fact, excerpt in seen if excerpt}:
            bases = {excerpt.fact.id: excerpt.basis for excerpt in now.values()}
            cited = tuple(dict.fromkeys(now[fact].fact.id for fact in report.facts if fact in now)) or tuple(bases)
            kept[id] = report._replace(facts=cited, shown=tuple(bases), basis=tuple(bases.values()))
    _put(draft, kept)
    mark_overdue(draft, draft.communities.get(row.community for row in base.overdue.all()))


def _add_drift_from_statements(draft: Draft, since: int) -> None:
    """Count what is news for a report but moves no community.

    That is a new plan, claim or denial, and a fact that was extracted again and now has a statement.
    """
    if not since:
        return
    news = [new for old, new in draft.facts.changes(since) if new and not old and not new.can_hold]
    if bare := {row.fact for row, _, is_live in draft.evidence.events(since) if not is_live and not row.wording}:
        news += draft.facts.get(row.fact for row in draft.evidence.find(fact=bare) if row.wording).values()
    leaves = [row.leaf for row in draft.members.get(id for fact in news for id in fact.entities).values()]
    communities = with_ancestors(draft, leaves)
    drift: Counter[str] = Counter()
    for id in leaves:
        while id in communities:
            drift[id] += 1
            id = communities[id].parent
    drifted = [row._replace(drift=row.drift + drift[id]) for id, row in communities.items()]
    draft.communities.replace(communities.values(), drifted)


def _children_first(communities: Sequence[CommunityRow]) -> list[list[CommunityRow]]:
    """Batches in which no community waits for another. All the leaves go together, whatever their level."""
    ordered = sorted(communities, key=lambda row: (not row.entities, 0 if row.entities else -row.level, row.id))
    stages = grouped(ordered, lambda row: None if row.entities else row.level).values()
    return [batch for rows in stages for batch in in_parts(rows, _COMMUNITIES_AT_ONCE)]


def _model_reports(
    draft: Draft, communities: Sequence[CommunityRow], reports: Mapping[str, ReportRow], chat: Chat, progress: Progress
) -> tuple[list[ReportRow], list[FactloomError]]:
    materials = material_for(draft, communities, reports)
    briefings = {id: brief(material, chat.settings.report_tokens) for id, material in materials.items()}
    calls = [
        partial(ask_for_report, briefing, reports[id], _sources(draft, briefing), chat)
        for id, briefing in briefings.items()
    ]
    return try_each(lambda call: call(), calls, chat, progress)


def _sources(draft: Draft, briefing: Briefing) -> set[str]:
    """What a purge finds the reply by. A name, or a part's report, may come from a document that is not quoted."""
    facts = draft.facts.get(id for id, _ in briefing.rests_on).values()
    return {excerpt.evidence.document for excerpt in briefing.excerpts} | {id for f in facts for id in f.entities}


def _put(draft: Draft, reports: Mapping[str, ReportRow | None]) -> None:
    new = [report for report in reports.values() if report]
    facts = draft.facts.get(id for report in new for id in report.shown)
    citations = [CitationRow(entity, id, r.community) for r in new for id in r.shown for entity in facts[id].entities]
    draft.reports.replace(draft.reports.get(reports).values(), new)
    draft.citations.replace(draft.citations.find(community=reports), citations)
