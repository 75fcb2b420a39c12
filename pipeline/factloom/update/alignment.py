"""The `alignment` call: which known relation is each new name, and how does a new relation behave?"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

from factloom.core.ontology import BACKWARDS
from factloom.core.progress import Progress
from factloom.core.records import (
    ANY_DOCUMENT,
    DENIAL,
    EVENT,
    STATE,
    AlignmentRow,
    Entry,
    FactRow,
    StatementRow,
    grouped,
    in_parts,
)
from factloom.errors import FactloomError, ReplyError
from factloom.graph.relations import Directed, Groups, Vocabulary, mark_of
from factloom.models.chat import Chat, Task
from factloom.models.replies import STRING, array_of, as_list, as_text, object_with, strict_object
from factloom.repository.joins import entities_by_key
from factloom.repository.tables import Draft, Repository
from factloom.text.names import name_key, snake_case
from factloom.text.terms import terms
from factloom.update.calls import try_each
from factloom.update.statements import admitted_statements

_NAMES_IN_A_CALL = 100
# Each round of calls sees what the earlier ones decided, and makes this many times as many calls.
_GROWTH = 4
_COMMONEST_SHOWN, _RELATED_SHOWN = 100, 60
_EXAMPLES, _LONGEST_END = 2, 50
_SIDES = ("object", "subject", "both")
_LINKS = ("opposites", "ends", "starts", "ended_by")


def ask_alignments(
    draft: Draft, vocabulary: Vocabulary, chat: Chat, progress: Progress
) -> tuple[list[AlignmentRow], list[FactloomError], Counter[str]]:
    """A verdict on each new name that a model extracted, the calls that failed, and counts of what was dropped."""
    uses = {row.name: row for row in draft.relations.all()}
    stored = draft.alignments.all()
    settled = {row.mark for row in stored}
    unjudged = [
        name
        for name, row in uses.items()
        if row.alignable
        and mark_of(name).name not in settled
        and not vocabulary.ontology.lists(vocabulary.meaning(name).name)
    ]
    unjudged.sort(key=lambda name: (-uses[name].documents, name))
    waiting = [names[0] for names in grouped(unjudged, lambda name: mark_of(name).name).values()]
    examples = _examples(draft, waiting, vocabulary)
    rows: list[AlignmentRow] = []
    failures: list[FactloomError] = []
    dropped: Counter[str] = Counter()
    calls = 1
    while waiting and not failures:
        asked, waiting = waiting[: calls * _NAMES_IN_A_CALL], waiting[calls * _NAMES_IN_A_CALL :]
        # Names that join the same types of thing are the likeliest to mean the same, so they share a call.
        asked.sort(key=lambda name: (sorted([examples[name][0].subject_type, examples[name][0].object_type]), name))
        unseen = {mark_of(name).name for name in (*asked, *waiting)}
        so_far = Vocabulary(
            vocabulary.ontology, {n: False for n in uses if mark_of(n).name not in unseen}, stored + rows
        )
        heads = sorted(so_far.relations & uses.keys(), key=lambda n: (-uses[n].documents, n))
        batches = list(in_parts(asked, _NAMES_IN_A_CALL))
        prompts = [(batch, _prompt(batch, heads, examples, so_far)) for batch in batches]
        progress.begin("Aligning relations", len(batches))
        replies, failures = try_each(
            lambda pair: (pair[0], chat.ask(ALIGNMENT, pair[1], [ANY_DOCUMENT])), prompts, chat, progress
        )
        for batch, items in replies:
            checker = _Checker(so_far, {*so_far.live, *batch}, dropped)
            dropped["alignments of unknown relations"] += len(items.keys() - set(batch))
            rows += [checker.row(name, items.get(name, {}), draft.commit, chat.model_for(ALIGNMENT)) for name in batch]
        calls *= _GROWTH
    return rows, failures, +dropped


def may_change_a_fact(repo: Repository, entries: Iterable[Entry | None]) -> bool:
    """Whether a note speaks of the same two things as an open fact, or gives its subject's like relation a new object.

    What it ends then depends on how the names are aligned, which cannot wait until the graph is next organized.
    """
    said = [statement for entry in entries if entry for statement in entry.statements]
    entities = entities_by_key(repo, {name_key(name) for s in said for name in (s.subject, s.object)})

    def ids(name: str) -> set[str]:
        return {name_key(name), *(entity.id for entity in entities.get(name_key(name), ()))}

    def differs(s: StatementRow, fact: FactRow) -> bool:
        if (name_key(fact.object) if fact.value_type else fact.object) in ids(s.object):
            return fact.relation != s.relation
        return fact.relation == s.relation or not set(terms(fact.relation)).isdisjoint(terms(s.relation))

    return any(differs(s, f) for s in said for f in repo.facts.find(subject=ids(s.subject)) if f.status != "ended")


def _examples(draft: Draft, names: Sequence[str], vocabulary: Vocabulary) -> dict[str, list[StatementRow]]:
    uses = grouped(draft.relation_uses.find(name=names), lambda use: use.name)
    documents = {use.document for found in uses.values() for use in [u for u in found if u.is_alignable][:_EXAMPLES]}
    statements = (s for found in admitted_statements(draft, documents, vocabulary.ontology).values() for s in found)
    ordered = sorted(statements, key=lambda s: (s.kind == DENIAL, s.subject, s.object, s.id))
    return grouped(ordered, lambda s: vocabulary.ontology.canonical_relation(s.relation, s.value_type)[0])


def _prompt(
    names: Sequence[str], heads: Sequence[str], examples: Mapping[str, Sequence[StatementRow]], vocabulary: Vocabulary
) -> str:
    words = {term for name in names for term in terms(name.replace("_", " "))}
    others = [name for name in heads if not vocabulary.ontology.lists(name)]
    related = (name for name in others[_COMMONEST_SHOWN:] if not words.isdisjoint(terms(name.replace("_", " "))))
    known = [*vocabulary.ontology.relations, *others[:_COMMONEST_SHOWN], *islice(related, _RELATED_SHOWN)]

    def line(name: str) -> str:
        pairs = dict.fromkeys(f"{s.subject[:_LONGEST_END]} → {s.object[:_LONGEST_END]}" for s in examples[name])
        is_event = {s.kind for s in examples[name]} & {STATE, EVENT} == {EVENT}
        return f"{name}{' (event)' * is_event}: {'; '.join(list(pairs)[:_EXAMPLES])}"

    return "\n".join([f"Known: {' '.join(known)}", "New:", *map(line, names)])


class _Checker:
    """Turns a reply's items into rows, keeping what is valid and counting the rest."""

    def __init__(self, vocabulary: Vocabulary, names: set[str], dropped: Counter[str]) -> None:
        self._groups: Groups = vocabulary.groups
        self._ontology, self._names, self._dropped = vocabulary.ontology, names, dropped

    def row(self, name: str, item: Mapping[str, Any], commit: int, model: str) -> AlignmentRow:
        """Its fields are given for the mark read forwards, whichever of the mark's names was asked about."""
        own = mark_of(name)
        row = AlignmentRow(f"a{own.name}", own.name, commit, model)
        for same in self._marks(item.get("same_as"), own)[:1]:
            if self._groups.join(Directed(own.name), same):
                return row._replace(same_as=str(same))
            self._dropped["alignments that make a cycle"] += same != Directed(own.name)
        side = as_text(item.get("one_at_a_time"))
        if side in _SIDES[:2] and own.is_inverse:
            side = _SIDES[side == _SIDES[0]]
        links: dict[str, Any] = {how: tuple(sorted(set(map(str, self._marks(item.get(how), own))))) for how in _LINKS}
        return row._replace(one_at_a_time=side if side in _SIDES else "", **links)

    def _marks(self, value: object, own: Directed) -> list[Directed]:
        marks = []
        for text in filter(None, map(as_text, as_list(value))):
            name, is_inverse = snake_case(text), text.startswith(BACKWARDS)
            if name in self._names or self._ontology.lists(self._ontology.canonical_relation(name)[0]):
                marks.append(mark_of(name).turned(is_inverse).turned(own.is_inverse))
            elif name not in ("null", "none"):
                self._dropped["alignments of unknown relations"] += 1
        return marks


def _parse_alignment(reply: str) -> dict[str, dict[str, Any]]:
    fields = object_with(reply, "relations")
    if fields is None:
        raise ReplyError("the model's reply held no list of relations; run again, or use a stronger model")
    items = (item for item in as_list(fields["relations"]) if isinstance(item, dict))
    return {snake_case(as_text(item.get("name"))): item for item in items}


# A server that merely fills the schema in picks the first choice, which must be the harmless one.
_RELATION = strict_object(
    name=STRING,
    same_as={"type": ["null", "string"]},
    one_at_a_time={"type": "string", "enum": ["no", *_SIDES]},
    **dict.fromkeys(_LINKS, array_of(STRING)),
)
ALIGNMENT = Task("alignment", strict_object(relations=array_of(_RELATION)), _parse_alignment)
