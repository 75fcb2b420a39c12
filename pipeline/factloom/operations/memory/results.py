"""What a write made of the graph."""

from collections.abc import Collection

from factloom.query.lookups import in_reading_order
from factloom.query.present import present_entities, present_facts
from factloom.query.view import View
from factloom.results import WriteResult
from factloom.store.tables import ENTITIES, EVIDENCE, FACTS, FORMS
from factloom.update.writer import Writer

_MOST_NOTES = 3


def written(writer: Writer, id: str, documents: Collection[str], warnings: list[str]) -> WriteResult:
    def read(view: View) -> WriteResult:
        snapshot, order = view.snapshot, {document: at for at, document in enumerate(documents)}
        forms = sorted(snapshot.find(FORMS, "document", order), key=lambda form: order[form.document])
        entities = snapshot.get(ENTITIES, (form.entity for form in forms))
        evidence = [row for row in snapshot.find(EVIDENCE, "document", order) if not row.ends]
        facts = snapshot.find(FACTS, "id", (row.fact for row in evidence))
        overtaken = [fact for fact in facts if fact.end_is_exclusive and fact.end_cause not in order]
        notes = [
            f"{entities[fact.subject].name} {fact.relation} ends at {fact.valid_to}, where a fact of {fact.end_cause} "
            "starts; if it holds now, state it with no date"
            for fact in overtaken[:_MOST_NOTES]
        ]
        return WriteResult(
            id=id,
            commit=snapshot.commit,
            entities=present_entities(view, [entities[id] for id in dict.fromkeys(form.entity for form in forms)]),
            facts=present_facts(view, in_reading_order(view, facts), evidence),
            usage=writer.usage,
            warnings=[*warnings, *notes],
        )

    commit = writer.head.commit
    return writer.store.read(lambda head: read(View(head, {"commit": commit})))
