"""Curation: review candidates, and merge, split, retract and undo. Each decision is a row of the ledger."""

from collections.abc import Callable, Sequence

from factloom.core.records import DecisionRow, EntityRow, FormRow
from factloom.errors import NotFoundError, UsageError
from factloom.graph.decisions import (
    ANY_START,
    APART,
    MERGE,
    RETRACT,
    SPLIT,
    Anchor,
    anchors_of,
    packed,
    retraction_anchor,
)
from factloom.graph.wording import fact_text
from factloom.query.names import find_entity
from factloom.query.review import merge_candidates
from factloom.repository.joins import all_forms
from factloom.results import DecisionResult, Usage
from factloom.store.snapshot import Draft
from factloom.store.tables import DECISIONS, ENTITIES, EVIDENCE, FACTS, STATEMENTS, VERDICTS
from factloom.text.names import name_key
from factloom.update.verdicts import ask_verdicts
from factloom.update.writer import Edit, Writer

_ANCHORS_ON_A_SIDE = 20

Decide = Callable[[Draft], tuple[str, str]]


def decide(writer: Writer, action: str, decision: Decide) -> DecisionResult:
    """`decision` changes a draft, and returns the decision's id and what it did."""
    made: list[tuple[str, str]] = []
    writer.commit(Edit(action, prepare=lambda draft: made.append(decision(draft))))
    writer.finish()
    id, summary = made[-1]
    return DecisionResult(
        id=id, summary=summary, commit=writer.head.commit, usage=writer.usage, warnings=writer.warnings
    )


def merging(first: str, second: str) -> Decide:
    def decision(draft: Draft) -> tuple[str, str]:
        entities = [find_entity(draft, name) for name in (first, second)]
        if entities[0] == entities[1]:
            raise UsageError(f"{first!r} and {second!r} are already one entity; to merge namesakes, give their ids")
        sides = [_forms(draft, entity) for entity in entities]
        anchors = [
            _anchor(side, f)
            for side, forms in enumerate(sides)
            for f in forms[:_ANCHORS_ON_A_SIDE]
            if f.key == forms[0].key
        ]
        id = _record(draft, MERGE, sides[0][0].key, sides[1][0].key, anchors)
        return id, f"merged {entities[0].name} and {entities[1].name}"

    return decision


def splitting(name: str, documents: Sequence[str]) -> Decide:
    def decision(draft: Draft) -> tuple[str, str]:
        entity = find_entity(draft, name)
        forms = _forms(draft, entity)
        for id in set(documents) - {form.document for form in forms}:
            raise NotFoundError(
                f"the document {id!r} does not name {entity.name}; it is named in {forms[0].document}, for one"
            )
        leaving = [form for form in forms if form.document in documents]
        staying = [form for form in forms if form.document not in documents]
        if not leaving or not staying:
            raise UsageError(
                f"a split needs documents on both sides; give --document for some of those that name {entity.name}"
            )
        places = {form.place for form in leaving}
        anchors = [
            *(_anchor(0, form) for form in leaving),
            *(_anchor(1, form) for form in staying[:_ANCHORS_ON_A_SIDE]),
            # Named here, an earlier write does not follow the document that it is anchored on.
            *(_anchor(1, form) for form in staying if form.anchor in places),
        ]
        id = _record(draft, SPLIT, leaving[0].key, staying[0].key, anchors)
        return id, f"split {entity.name} in {', '.join(documents)} from the rest"

    return decision


def retracting(fact_id: str) -> Decide:
    def decision(draft: Draft) -> tuple[str, str]:
        fact = draft.get(FACTS, [fact_id]).get(fact_id)
        if fact is None:
            raise NotFoundError(f"there is no fact {fact_id!r}; `factloom facts NAME` shows the ids")
        evidence = {row.statement: row.document for row in draft.find(EVIDENCE, "fact", [fact_id])}
        statements = draft.find(STATEMENTS, "document", evidence.values())
        # One document may tell of two spells with one employer. Then the start says which is meant.
        others = {retraction_anchor(s, None) for s in statements if s.id not in evidence}
        anchors = [
            retraction_anchor(s, s.valid_from if retraction_anchor(s, None) in others else ANY_START)
            for s in statements
            if s.id in evidence
        ]
        id = _record(draft, RETRACT, anchors[0].key, anchors[0].object_key, anchors)
        return id, f"retracted {fact_text(fact, draft.get(ENTITIES, fact.entities))}"

    return decision


def undoing(id: str) -> Decide:
    def decision(draft: Draft) -> tuple[str, str]:
        decisions, verdicts = draft.find(DECISIONS, "id", [id]), draft.find(VERDICTS, "id", [id])
        if not decisions and not verdicts:
            raise NotFoundError(f"there is no decision {id!r} in force; `factloom review` lists them")
        draft.replace(DECISIONS, decisions, [])
        draft.replace(VERDICTS, verdicts, [])
        # Recorded as the person's own word, so that the model is not asked about these names again.
        for row in verdicts:
            _record(draft, APART, row.first_key, row.second_key, list(anchors_of(row)))
        return id, f"undid the {(decisions or verdicts)[0].action} {id}"

    return decision


def judge_candidates(writer: Writer, limit: int | None) -> tuple[Usage, list[str]]:
    """Have the model judge the pairs that are up for review and that it has not seen."""
    if writer.failures or writer.chat is None:
        raise writer.failures[0] if writer.failures else UsageError("judging needs a model; give --model")
    chat = writer.chat
    rows, failures = writer.store.read(
        lambda head: ask_verdicts(head, merge_candidates(head, with_unsure=False)[:limit], chat, writer.progress)
    )
    if failures and not rows:
        raise failures[0]
    writer.commit(
        Edit(
            "review",
            prepare=lambda draft: draft.replace(VERDICTS, draft.get(VERDICTS, (r.id for r in rows)).values(), rows),
        )
    )
    writer.finish()
    return writer.usage, [*writer.warnings, *(f"some pairs were not judged: {error}" for error in failures[:1])]


def _forms(draft: Draft, entity: EntityRow) -> list[FormRow]:
    forms = (form for form in all_forms(draft, entity.keys) if form.entity == entity.id)
    return sorted(forms, key=lambda form: (form.key != name_key(entity.name), -form.mentions, form.id))


def _anchor(side: int, form: FormRow) -> Anchor:
    return Anchor(side, form.key, form.kind, form.document)


def _record(draft: Draft, action: str, first_key: str, second_key: str, anchors: list[Anchor]) -> str:
    row = DecisionRow(f"d{draft.commit}", action, draft.commit, first_key, second_key, packed(anchors), None)
    draft.replace(DECISIONS, [], [row])
    return row.id
