"""Have the model judge merge candidates, and keep its verdicts in the ledger."""

from collections.abc import Mapping, Sequence

from factloom.core.progress import Progress
from factloom.core.records import DecisionRow, digest, in_parts
from factloom.errors import FactloomError, ReplyError
from factloom.graph.decisions import APART, MERGE, UNSURE, anchor_on, anchors_of, moved, packed
from factloom.models.chat import Chat, Task
from factloom.models.replies import array_of, as_list, as_numbers, as_text, json_values, object_with, strict_object
from factloom.repository.merge_candidates import MergeCandidate
from factloom.repository.tables import Draft, Repository
from factloom.repository.witnesses import Witness, witnesses
from factloom.update.calls import try_each

_PAIRS_IN_A_CALL = 25
_ACTIONS = {"same": MERGE, "different": APART, "unsure": UNSURE}


def ask_verdicts(
    repo: Repository, candidates: Sequence[MergeCandidate], chat: Chat, progress: Progress
) -> tuple[list[DecisionRow], list[FactloomError]]:
    """The candidates are asked about in their order, so that a budget which runs out stops the least urgent."""
    pairs = witnesses(repo, candidates)
    batches = list(in_parts(pairs, _PAIRS_IN_A_CALL))

    progress.begin("Judging names", len(batches))
    judged, failures = try_each(lambda batch: _judge(batch, chat, repo.commit), batches, chat, progress)
    return [row for rows in judged for row in rows], failures


def carry_decisions(draft: Draft, moves: Mapping[str, str]) -> None:
    """Decisions and verdicts follow their documents to new ids."""
    if not moves:
        return
    keys = {form.key for form in draft.forms.find(document=moves)}
    for table, rows in ((draft.decisions, draft.decisions.all()), (draft.verdicts, verdicts_on(draft, keys))):
        affected = [row for row in rows if any(anchor.document in moves for anchor in anchors_of(row))]
        table.replace(affected, [moved(row, moves) for row in affected])


def verdicts_on(repo: Repository, keys: set[str]) -> list[DecisionRow]:
    return sorted({*repo.verdicts.find(first_key=keys), *repo.verdicts.find(second_key=keys)})


def _judge(pairs: Sequence[tuple[Witness, Witness]], chat: Chat, commit: int) -> list[DecisionRow]:
    """A verdict for each pair. One that the model passes over is unsure."""
    text = "\n".join(f"[{number}] {first} | {second}" for number, (first, second) in enumerate(pairs, 1))
    actions = chat.ask(VERDICTS, text, {witness.form.document for pair in pairs for witness in pair})
    rows = []
    for number, pair in enumerate(pairs, 1):
        forms = [witness.form for witness in pair]
        anchors = packed(anchor_on(side, form) for side, form in enumerate(forms))
        id = f"v{digest(anchors, length=12)}-{commit}"
        rows.append(
            DecisionRow(
                id, actions.get(number, UNSURE), commit, forms[0].key, forms[1].key, anchors, chat.model_for(VERDICTS)
            )
        )
    return rows


def _parse_verdicts(reply: str) -> dict[int, str]:
    fields = object_with(reply, "verdicts")
    items = fields["verdicts"] if fields else next((v for v in json_values(reply) if isinstance(v, list)), None)
    if not isinstance(items, list):
        raise ReplyError("the model's reply held no list of verdicts; run again, or use a stronger model")
    return {
        number: _ACTIONS.get(as_text(item.get("verdict")).lower(), UNSURE)
        for item in as_list(items)
        if isinstance(item, dict)
        for number in as_numbers(item.get("pair"))
    }


# A server that merely fills the schema in picks the first choice, which must be the harmless one.
_VERDICT = strict_object(pair={"type": "integer"}, verdict={"type": "string", "enum": ["unsure", "different", "same"]})
VERDICTS = Task("verdicts", strict_object(verdicts=array_of(_VERDICT)), _parse_verdicts)
