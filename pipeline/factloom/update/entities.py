"""Re-resolve the names that changed documents touch, and only those."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import product
from operator import attrgetter

from factloom.core.ontology import Ontology
from factloom.core.records import DecisionRow, FormRow, NamedRow, RedirectRow, grouped
from factloom.graph.bystanders import without_bystanders
from factloom.graph.conform import conforming_mentions
from factloom.graph.decisions import APART, MERGE, SPLIT, anchors_of, apply_decisions
from factloom.graph.forms import aliases_of, is_vague, name_forms
from factloom.graph.generic import is_owned
from factloom.graph.resolve import assign_ids, describe, is_linked, resolve
from factloom.graph.sampling import SAMPLE_SIZE, followed, key_mark, samples, weights
from factloom.repository.joins import overflows_of, sampled_forms
from factloom.repository.tables import Draft
from factloom.text.names import name_key
from factloom.update.sampling import file_forms, pins_of
from factloom.update.statements import admitted_mentions, admitted_statements
from factloom.update.verdicts import verdicts_on

_FEW_CHANGES = 1_000


def update_entities(
    draft: Draft, documents: Collection[str], moves: Mapping[str, str], ontology: Ontology, *, all_of_them: bool = False
) -> set[str]:
    """Returns the documents in which a name now means another entity. `moves` maps old ids to new ones."""
    decisions = draft.decisions.all()
    decided = [*draft.decisions.touched(), *draft.verdicts.touched()]
    # A form that a merge or a split points at leaves its overflow, and one that none does any more may join it.
    documents = {*documents, *_in_busy_blocks(draft, pins_of(decided))}
    old = draft.forms.find(document=documents)
    new = _inheriting(_forms(draft, documents, ontology), old, moves)
    went, came = file_forms(draft, old, new, decisions)

    changed = went | came | ({*old, *new} if all_of_them else set())
    former_entities = draft.entities.get(form.entity for form in changed)
    seeds = {form.key for form in changed} | {key for entity in former_entities.values() for key in entity.keys}
    # An alias that is gone may have been what kept its key ambiguous.
    aliased = _aliased_keys(draft, (form for form in changed if form.is_sampled))
    # A pair that is held apart may break a chain of verdicts, which both of its names are then part of.
    parted = {row.first_key for row in decided if row.action == APART}
    region = _region(draft, seeds | _linked_keys(decided) | parted | aliased, decisions, changed, decided)

    keys = {form.key for form in region}
    verdicts, overflows = verdicts_on(draft, keys), overflows_of(draft, keys)
    marks = {overflow.key_mark for overflow in overflows}
    busy = {key for key in keys if key_mark(key) in marks} if marks else set()
    sampled = samples((form for form in region if form.key in busy), pins_of([*decisions, *verdicts]))
    weight = weights(overflows, sampled)
    undone = [row for row in decisions if row.action == APART]
    groups = apply_decisions(resolve(region, [*verdicts, *undone], weight), decisions)
    earlier = {form.id: form.entity for form in region if form.entity}
    ids, redirects = assign_ids(groups, earlier, weight, draft.commit)
    entity_of = {form.id: id for id, group in zip(ids, groups, strict=True) for form in group}

    settled = {
        overflow.id: overflow._replace(entity=followed(sampled[overflow.id], entity_of)) for overflow in overflows
    }
    following = {form for form in came if not form.is_sampled}
    following.update(
        draft.forms.find(filed_under=(overflow.id for overflow in overflows if settled[overflow.id] != overflow))
    )
    entity_of |= {form.id: settled[form.filed_under].entity for form in following}
    renamed = [form for form in (*region, *following) if form.entity != entity_of[form.id]]
    draft.forms.replace(renamed, [form._replace(entity=entity_of[form.id]) for form in renamed])
    draft.overflows.replace(overflows, settled.values())

    overflows_in = grouped(settled.values(), lambda overflow: overflow.entity)
    entities = [describe(id, group, overflows_in.get(id, ())) for id, group in zip(ids, groups, strict=True)]
    draft.entities.replace(draft.entities.get([*former_entities, *earlier.values()]).values(), entities)
    draft.redirects.replace([], [RedirectRow(*pair) for pair in redirects.items()])
    renamed_in = {form.document for form in renamed}
    _list_named(draft, renamed_in | documents)
    return renamed_in


def _list_named(draft: Draft, documents: Collection[str]) -> None:
    named: dict[tuple[str, str], set[str]] = defaultdict(set)
    for form in draft.forms.find(document=documents):
        for passage in form.passages:
            named[passage, form.document].add(form.entity)
    rows = [NamedRow(*place, tuple(sorted(entities))) for place, entities in named.items()]
    draft.named.replace(draft.named.find(document=documents), rows)


def _in_busy_blocks(draft: Draft, pins: Collection[tuple[str, str]]) -> set[str]:
    sizes = Counter(form.key for form in sampled_forms(draft, (key for key, _ in pins)))
    return {document for key, document in pins if sizes[key] >= SAMPLE_SIZE}


def _forms(draft: Draft, documents: Collection[str], ontology: Ontology) -> list[FormRow]:
    mentions = admitted_mentions(draft, documents)
    statements = admitted_statements(draft, documents, ontology)
    # Only a name such as "my husband" needs the text, which says who spoke.
    with_owners = draft.documents.get(id for id, rows in mentions.items() if any(is_owned(m.full_name) for m in rows))
    passages = draft.passages.get(id for row in with_owners.values() for id in row.passages)
    texts = {id: passage.text for id, passage in passages.items()}
    forms = []
    for id, row in draft.documents.get(documents).items():
        stated = statements.get(id, [])
        named = mentions.get(id, [])
        forms += name_forms(
            row, named if row.is_written else conforming_mentions(named, stated, ontology), stated, ontology, texts
        )
    return forms


def _inheriting(new: Sequence[FormRow], old: Sequence[FormRow], moves: Mapping[str, str]) -> list[FormRow]:
    """Start each form in the entity that its name had in this document, so that ids last through edits."""
    by_id = {form.id: form.entity for form in old}
    by_name: dict[tuple[str, str, str | None], str] = {}
    for form in old:
        # The name is keyed again, since a migration may have changed how keys are made.
        for key, kind in product({form.key, name_key(form.name)}, (form.kind, None)):
            by_name.setdefault((moves.get(form.document, form.document), key, kind), form.entity)

    def former_entity(form: FormRow) -> str:
        named = (by_name.get((form.document, form.key, kind)) for kind in (form.kind, None))
        return by_id.get(form.id) or next(filter(None, named), "")

    return [form._replace(entity=former_entity(form)) for form in new]


def _region(
    draft: Draft,
    keys: set[str],
    decisions: Sequence[DecisionRow],
    changed: Collection[FormRow],
    decided: Sequence[DecisionRow],
) -> list[FormRow]:
    """Every form that a key, a linked alias, a decision or a present entity connects to these keys."""
    region: list[FormRow] = []
    seen: set[str] = set()
    while keys:
        seen |= keys
        forms = sampled_forms(draft, keys)
        # Where much has changed, looking for bystanders would cost more than it saves.
        if len(changed) <= _FEW_CHANGES:
            forms = _involved(draft, forms, changed, [*decisions, *decided])
        region += forms
        neighbours = _neighbours_by_key(forms)
        aliases = draft.aliases.find(key=neighbours)
        owners_of_key = {alias.owner_key for alias in aliases if is_linked(alias, neighbours[alias.key])}
        merged = {key for entity in draft.entities.get(form.entity for form in forms).values() for key in entity.keys}
        linked = _linked_keys(row for row in decisions if not keys.isdisjoint(_linked_keys([row])))
        linked |= _linked_keys(row for row in verdicts_on(draft, keys) if row.action == MERGE)
        keys = (owners_of_key | merged | linked | _aliased_keys(draft, forms)) - seen
    return region


def _involved(
    draft: Draft, forms: Sequence[FormRow], changed: Collection[FormRow], decisions: Sequence[DecisionRow]
) -> list[FormRow]:
    blocks: dict[str, Sequence[FormRow]] = dict(grouped(forms, attrgetter("key")))
    # A person's merge may rest on all the forms of a key.
    vague = {key for key, block in blocks.items() if block[1:] and any(map(is_vague, block))}
    vague -= {key for row in decisions if not row.model for key in (row.first_key, row.second_key)}
    aliases = grouped(draft.aliases.find(key=vague), lambda alias: alias.key)
    pins = [anchor for row in (*decisions, *verdicts_on(draft, vague)) for anchor in anchors_of(row)] if vague else []
    for key in vague:
        pinned = {anchor.document for anchor in pins if anchor.key == key}
        blocks[key] = without_bystanders(blocks[key], changed, aliases.get(key, ()), pinned)
    return [form for block in blocks.values() for form in block]


def _linked_keys(decisions: Iterable[DecisionRow]) -> set[str]:
    return {anchor.key for row in decisions if row.action in (MERGE, SPLIT) for anchor in anchors_of(row)}


def _aliased_keys(draft: Draft, forms: Iterable[FormRow]) -> set[str]:
    aliases = [alias for form in forms for alias in aliases_of(form) if alias.is_alias or alias.neighbours]
    neighbours = _neighbours_by_key(sampled_forms(draft, (alias.key for alias in aliases)))
    return {alias.key for alias in aliases if alias.key in neighbours and is_linked(alias, neighbours[alias.key])}


def _neighbours_by_key(forms: Iterable[FormRow]) -> dict[str, set[str]]:
    neighbours: dict[str, set[str]] = defaultdict(set)
    for form in forms:
        neighbours[form.key].update(form.neighbours)
    return dict(neighbours)
