"""What a write made of the graph."""

from collections.abc import Collection

from factloom.core.records import EVENT, STATE
from factloom.query.lookups import in_reading_order
from factloom.query.present import present_entities, present_facts
from factloom.query.view import View
from factloom.repository.context import Context
from factloom.results import Usage, WriteResult

_MOST_NOTES = 3


def written(
    context: Context, commit: int, id: str, documents: Collection[str], usage: Usage, warnings: list[str]
) -> WriteResult:
    def read(view: View) -> WriteResult:
        repo, order = view.repo, {document: at for at, document in enumerate(documents)}
        forms = sorted(repo.forms.find(document=order), key=lambda form: order[form.document])
        entities = repo.entities.get(form.entity for form in forms)
        evidence = [row for row in repo.evidence.find(document=order) if not row.ends]
        facts = repo.facts.find(id=(row.fact for row in evidence))
        overtaken = [fact for fact in facts if fact.end_is_exclusive and fact.end_cause not in order]
        notes = [
            f"{entities[fact.subject].name} {fact.relation} ends at {fact.valid_to}, where a fact of {fact.end_cause} "
            "starts; if it holds now, state it with no date"
            for fact in overtaken[:_MOST_NOTES]
        ]
        events = {row.id for row in repo.statements.find(document=order) if row.written and row.kind == EVENT}
        notes += [
            f"{relation} holds one at a time, so the event was kept as the state that it began"
            for relation in sorted({row.relation for row in evidence if row.statement in events and row.kind == STATE})
        ]
        return WriteResult(
            id=id,
            commit=repo.commit,
            entities=present_entities(view, [entities[id] for id in dict.fromkeys(form.entity for form in forms)]),
            facts=present_facts(view, in_reading_order(view, facts), evidence),
            usage=usage,
            warnings=[*warnings, *notes],
        )

    return context.read(lambda head: read(View(head, {"commit": commit})))
