"""What people decided and models judged, applied on top of what the rules resolve.

A decision holds no derived id. It anchors on documents and name keys, so it outlasts edits and rebuilds.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from factloom.core.caches import shared_cache
from factloom.core.ontology import Ontology
from factloom.core.records import HOLDING_KINDS, DecisionRow, FormRow, StatementRow, grouped
from factloom.graph.distinctions import PLAIN_SENSE
from factloom.text.names import name_key

MERGE, SPLIT, RETRACT, APART, UNSURE = "merge", "split", "retract", "apart", "unsure"
ANY_START = "*"
# The relation of a retraction that takes a name out of a document, with all that the document says of it.
ANY_RELATION = "\0"


class Anchor(NamedTuple):
    """A name in a document. A retraction's anchor also says which of its statements is meant.

    `sense` picks one of two things that have one key and one kind in that document.
    """

    side: int
    key: str
    kind: str
    document: str
    relation: str = ""
    object_key: str = ""
    start: str | None = ANY_START
    sense: str = ""


def anchor_on(side: int, form: FormRow) -> Anchor:
    return Anchor(side, form.key, form.kind, form.document, sense=form.sense)


def packed(anchors: Iterable[Anchor]) -> str:
    return json.dumps(sorted(set(anchors), key=repr), ensure_ascii=False)


@shared_cache(50_000)
def anchors_of(decision: DecisionRow) -> tuple[Anchor, ...]:
    return tuple(Anchor(*fields) for fields in json.loads(decision.anchors))


def moved(decision: DecisionRow, moves: Mapping[str, str]) -> DecisionRow:
    anchors = (anchor._replace(document=moves.get(anchor.document, anchor.document)) for anchor in anchors_of(decision))
    return decision._replace(anchors=packed(anchors))


class Anchored:
    """Finds the forms that decisions point at."""

    def __init__(self, forms: Iterable[FormRow]) -> None:
        self._by_key = grouped(forms, lambda form: form.key)
        self._by_place = grouped(
            (form for forms in self._by_key.values() for form in forms), lambda f: (f.key, f.document)
        )

    def forms(self, decision: DecisionRow, side: int) -> list[FormRow]:
        found = []
        for anchor in anchors_of(decision):
            here = self._by_place.get((anchor.key, anchor.document), []) if anchor.side == side else []
            here = here if len(here) == 1 else [form for form in here if form.kind == anchor.kind]
            # An anchor that is older than the distinction means the name that has no legal suffix.
            found += [form for form in here if form.sense == (anchor.sense or PLAIN_SENSE)] or here
        return found

    def with_followers(self, split: DecisionRow) -> list[FormRow]:
        """The forms that a split takes out, and those of later writes that are anchored on them."""
        found, seen = self.forms(split, 0), set(self.forms(split, 1))
        following = grouped(
            (form for key in {form.key for form in found} for form in self._by_key[key] if form.anchor),
            lambda form: (form.key, form.anchor),
        )
        seen.update(found)
        for form in found:
            found += (new := [other for other in following.get((form.key, form.place), ()) if other not in seen])
            seen.update(new)
        return found

    def sides(self, decision: DecisionRow, entity_of: Mapping[str, object]) -> list[FormRow] | None:
        """A form on each side of a pair, or None if the decision is dormant.

        A person's merge outlasts its documents while each name occurs anywhere and means one thing.
        """
        sides = []
        for side, key in enumerate((decision.first_key, decision.second_key)):
            found = self.forms(decision, side)
            if not found and not decision.model:
                named = self._by_key.get(key, [])
                found = named if len({entity_of[form.id] for form in named}) == 1 else []
            if not found:
                return None
            sides.append(max(grouped(found, lambda form: entity_of[form.id]).values(), key=len)[0])
        return sides


def apply_decisions(groups: Sequence[Sequence[FormRow]], decisions: Iterable[DecisionRow]) -> list[list[FormRow]]:
    """People's merges and splits, in the order in which they were made, so that the latest wins."""
    forms = [form for group in groups for form in group]
    group_of: dict[str, object] = {form.id: at for at, group in enumerate(groups) for form in group}
    anchored = Anchored(forms)
    for decision in sorted(decisions, key=lambda decision: decision.commit):
        if decision.action == SPLIT:
            group_of |= {form.id: decision.id for form in anchored.with_followers(decision)}
        elif decision.action == MERGE and (sides := anchored.sides(decision, group_of)):
            kept, absorbed = (group_of[form.id] for form in sides)
            group_of |= {id: kept for id, group in group_of.items() if group == absorbed}
    return list(grouped(forms, lambda form: group_of[form.id]).values())


def retraction_anchor(statement: StatementRow, start: str | None) -> Anchor:
    return Anchor(
        0,
        name_key(statement.subject),
        "" if statement.kind in HOLDING_KINDS else statement.kind,
        statement.document,
        statement.relation,
        name_key(statement.object),
        start,
    )


def retracts(anchor: Anchor, statement: StatementRow, ontology: Ontology) -> bool:
    """Whichever of its names, and whichever way round, a later extraction gives the relation."""
    if anchor.relation == ANY_RELATION:
        names = [statement.subject] if statement.value_type else [statement.subject, statement.object]
        return anchor.document == statement.document and anchor.key in map(name_key, names)

    def triple(said: Anchor) -> tuple[str, ...]:
        relation, is_inverse = ontology.canonical_relation(said.relation, statement.value_type)
        ends = [said.object_key, said.key] if is_inverse else [said.key, said.object_key]
        return (said.document, said.kind, relation, *(sorted(ends) if ontology.relation(relation).symmetric else ends))

    return anchor.start in (ANY_START, statement.valid_from) and triple(anchor) == triple(
        retraction_anchor(statement, None)
    )
