"""Re-resolve the names that changed documents touch, and only those."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from factloom.graph.conform import conforming_mentions
from factloom.graph.crowds import LEADERS, followed, key_mark, samples, weights
from factloom.graph.decisions import MERGE, SPLIT, anchors_of, apply_decisions
from factloom.graph.forms import claims_of, name_forms
from factloom.graph.resolve import assign_ids, describe, is_linked, resolve
from factloom.ontology import Ontology
from factloom.records import DecisionRow, FormRow, NamedRow, RedirectRow, grouped
from factloom.shared.joins import crowds_of, leading_forms
from factloom.store.snapshot import Draft
from factloom.store.tables import (
    CLAIMS,
    CROWDS,
    DECISIONS,
    DOCUMENTS,
    ENTITIES,
    FORMS,
    MENTIONS,
    NAMED,
    REDIRECTS,
    VERDICTS,
)
from factloom.update.crowds import file_forms, pins_of
from factloom.update.statements import admitted_statements
from factloom.update.verdicts import verdicts_on


def update_entities(
    draft: Draft, documents: Collection[str], moves: Mapping[str, str], ontology: Ontology, *, all_of_them: bool = False
) -> set[str]:
    """Returns the documents in which a name now means another entity. `moves` maps old ids to new ones."""
    decisions = draft.scan(DECISIONS)
    decided = [row for table in (DECISIONS, VERDICTS) for row, _, _ in draft.pending(table)]
    # A form that a merge or a split points at leaves its crowd, and one that none does any more may join it.
    documents = {*documents, *_in_busy_blocks(draft, pins_of(decided))}
    old = draft.find(FORMS, "document", documents)
    new = _inheriting(_forms(draft, documents, ontology), old, moves)
    went, came = file_forms(draft, old, new, decisions)

    changed = went | came | ({*old, *new} if all_of_them else set())
    former_entities = draft.get(ENTITIES, (form.entity for form in changed))
    seeds = {form.key for form in changed} | {key for entity in former_entities.values() for key in entity.keys}
    # A claim that is gone may have been what kept its key ambiguous.
    claimed = _claimed_keys(draft, (form for form in changed if form.leads))
    region = _region(draft, seeds | _linked_keys(decided) | claimed, decisions)

    keys = {form.key for form in region}
    verdicts, crowds = verdicts_on(draft, keys), crowds_of(draft, keys)
    marks = {crowd.key_mark for crowd in crowds}
    busy = {key for key in keys if key_mark(key) in marks} if marks else set()
    leaders = samples((form for form in region if form.key in busy), pins_of([*decisions, *verdicts]))
    weight = weights(crowds, leaders)
    groups = apply_decisions(resolve(region, verdicts, weight), decisions)
    earlier = {form.id: form.entity for form in region if form.entity}
    ids, redirects = assign_ids(groups, earlier, weight, draft.commit)
    entity_of = {form.id: id for id, group in zip(ids, groups, strict=True) for form in group}

    settled = {crowd.id: crowd._replace(entity=followed(leaders[crowd.id], entity_of)) for crowd in crowds}
    following = {form for form in came if not form.leads}
    following.update(draft.find(FORMS, "filed_under", (crowd.id for crowd in crowds if settled[crowd.id] != crowd)))
    entity_of |= {form.id: settled[form.filed_under].entity for form in following}
    renamed = [form for form in (*region, *following) if form.entity != entity_of[form.id]]
    draft.replace(FORMS, renamed, [form._replace(entity=entity_of[form.id]) for form in renamed])
    draft.replace(CROWDS, crowds, settled.values())

    crowds_in = grouped(settled.values(), lambda crowd: crowd.entity)
    entities = [describe(id, group, crowds_in.get(id, ())) for id, group in zip(ids, groups, strict=True)]
    draft.replace(ENTITIES, draft.get(ENTITIES, [*former_entities, *earlier.values()]).values(), entities)
    draft.replace(REDIRECTS, [], [RedirectRow(*pair) for pair in redirects.items()])
    renamed_in = {form.document for form in renamed}
    _list_named(draft, renamed_in | documents)
    return renamed_in


def _list_named(draft: Draft, documents: Collection[str]) -> None:
    named: dict[tuple[str, str], set[str]] = defaultdict(set)
    for form in draft.find(FORMS, "document", documents):
        for passage in form.passages:
            named[passage, form.document].add(form.entity)
    rows = [NamedRow(*place, tuple(sorted(entities))) for place, entities in named.items()]
    draft.replace(NAMED, draft.find(NAMED, "document", documents), rows)


def _in_busy_blocks(draft: Draft, pins: Collection[tuple[str, str]]) -> set[str]:
    sizes = Counter(form.key for form in leading_forms(draft, (key for key, _ in pins)))
    return {document for key, document in pins if sizes[key] >= LEADERS}


def _forms(draft: Draft, documents: Collection[str], ontology: Ontology) -> list[FormRow]:
    mentions = grouped(draft.find(MENTIONS, "document", documents), lambda row: row.document)
    statements = admitted_statements(draft, documents, ontology)
    forms = []
    for id, row in draft.get(DOCUMENTS, documents).items():
        stated = statements.get(id, [])
        named = mentions.get(id, [])
        forms += name_forms(
            row, named if row.is_written else conforming_mentions(named, stated, ontology), stated, ontology
        )
    return forms


def _inheriting(new: Sequence[FormRow], old: Sequence[FormRow], moves: Mapping[str, str]) -> list[FormRow]:
    """Start each form in the entity that its name had in this document, so that ids last through edits."""
    by_id = {form.id: form.entity for form in old}
    by_name: dict[tuple[str, str, str | None], str] = {}
    for form in old:
        for kind in (form.kind, None):
            by_name.setdefault((moves.get(form.document, form.document), form.key, kind), form.entity)

    def former_entity(form: FormRow) -> str:
        named = (by_name.get((form.document, form.key, kind)) for kind in (form.kind, None))
        return by_id.get(form.id) or next(filter(None, named), "")

    return [form._replace(entity=former_entity(form)) for form in new]


def _region(draft: Draft, keys: set[str], decisions: Sequence[DecisionRow]) -> list[FormRow]:
    """Every form that a key, a linked claim, a decision or a present entity connects to these keys."""
    region: list[FormRow] = []
    seen: set[str] = set()
    while keys:
        seen |= keys
        forms = leading_forms(draft, keys)
        region += forms
        neighbours = _neighbours_by_key(forms)
        claims = draft.find(CLAIMS, "key", neighbours)
        claimants = {claim.owner_key for claim in claims if is_linked(claim, neighbours[claim.key])}
        merged = {
            key for entity in draft.get(ENTITIES, (form.entity for form in forms)).values() for key in entity.keys
        }
        decided = _linked_keys(row for row in decisions if not keys.isdisjoint(_linked_keys([row])))
        decided |= _linked_keys(row for row in verdicts_on(draft, keys) if row.action == MERGE)
        keys = (claimants | merged | decided | _claimed_keys(draft, forms)) - seen
    return region


def _linked_keys(decisions: Iterable[DecisionRow]) -> set[str]:
    return {anchor.key for row in decisions if row.action in (MERGE, SPLIT) for anchor in anchors_of(row)}


def _claimed_keys(draft: Draft, forms: Iterable[FormRow]) -> set[str]:
    claims = [claim for form in forms for claim in claims_of(form) if claim.is_alias or claim.neighbours]
    neighbours = _neighbours_by_key(leading_forms(draft, (claim.key for claim in claims)))
    return {claim.key for claim in claims if claim.key in neighbours and is_linked(claim, neighbours[claim.key])}


def _neighbours_by_key(forms: Iterable[FormRow]) -> dict[str, set[str]]:
    neighbours: dict[str, set[str]] = defaultdict(set)
    for form in forms:
        neighbours[form.key].update(form.neighbours)
    return dict(neighbours)
