"""Have the model judge pairs that the rules left in doubt, and keep its verdicts in the ledger."""

from collections.abc import Mapping, Sequence

from factloom.core.progress import Progress
from factloom.core.records import DecisionRow
from factloom.errors import FactloomError
from factloom.graph.decisions import anchors_of, moved
from factloom.graph.verdicts import PAIRS_IN_A_CALL, judge
from factloom.models.chat import Chat
from factloom.repository.merge_candidates import MergeCandidate, witnesses
from factloom.store.snapshot import Draft, Snapshot
from factloom.store.tables import DECISIONS, FORMS, VERDICTS
from factloom.update.calls import try_each


def ask_verdicts(
    snapshot: Snapshot, candidates: Sequence[MergeCandidate], chat: Chat, progress: Progress
) -> tuple[list[DecisionRow], list[FactloomError]]:
    pairs = sorted(witnesses(snapshot, candidates), key=lambda pair: (str(pair[0]), str(pair[1])))
    batches = [pairs[at : at + PAIRS_IN_A_CALL] for at in range(0, len(pairs), PAIRS_IN_A_CALL)]

    progress.begin("Judging names", len(batches))
    judged, failures = try_each(lambda batch: judge(batch, chat, snapshot.commit), batches, chat, progress)
    return [row for rows in judged for row in rows], failures


def carry_decisions(draft: Draft, moves: Mapping[str, str]) -> None:
    """Decisions and verdicts follow their documents to new ids."""
    if not moves:
        return
    keys = {form.key for form in draft.find(FORMS, "document", moves)}
    for table, rows in ((DECISIONS, draft.scan(DECISIONS)), (VERDICTS, verdicts_on(draft, keys))):
        affected = [row for row in rows if any(anchor.document in moves for anchor in anchors_of(row))]
        draft.replace(table, affected, [moved(row, moves) for row in affected])


def verdicts_on(snapshot: Snapshot, keys: set[str]) -> list[DecisionRow]:
    return sorted({*snapshot.find(VERDICTS, "first_key", keys), *snapshot.find(VERDICTS, "second_key", keys)})
