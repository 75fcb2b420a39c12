"""The `verdicts` call: are these two names one thing?"""

from collections.abc import Sequence
from typing import NamedTuple

from factloom.core.records import DecisionRow, FormRow, digest
from factloom.errors import ReplyError
from factloom.graph.decisions import APART, MERGE, UNSURE, Anchor, packed
from factloom.models.chat import Chat, Task
from factloom.models.replies import array_of, as_list, as_numbers, as_text, json_values, object_with, strict_object

PAIRS_IN_A_CALL = 25

_ACTIONS = {"same": MERGE, "different": APART, "unsure": UNSURE}


class Witness(NamedTuple):
    """A name as one document uses it."""

    form: FormRow
    context: str

    def __str__(self) -> str:
        about = ", ".join(filter(None, [self.form.type, self.form.description[:80]]))
        return self.form.name + (f" ({about})" if about else "") + (f": “{self.context}”" if self.context else "")


def judge(pairs: Sequence[tuple[Witness, Witness]], chat: Chat, commit: int) -> list[DecisionRow]:
    """A verdict for each pair. One that the model passes over is unsure."""
    text = "\n".join(f"[{number}] {first} | {second}" for number, (first, second) in enumerate(pairs, 1))
    actions = chat.ask(VERDICTS, text, {witness.form.document for pair in pairs for witness in pair})
    rows = []
    for number, pair in enumerate(pairs, 1):
        forms = [witness.form for witness in pair]
        anchors = packed(Anchor(side, form.key, form.kind, form.document) for side, form in enumerate(forms))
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
