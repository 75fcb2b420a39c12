"""The part of a document's ledger entry that an ontology admits, with properties as typed values."""

import json
from collections.abc import Sequence
from contextlib import suppress

from factloom.core.ontology import Ontology
from factloom.core.records import MentionRow, StatementRow
from factloom.errors import UsageError
from factloom.graph.relations import FORMER, INTERIM, without_modifiers
from factloom.text.dates import read_date
from factloom.text.names import is_keyed
from factloom.text.numbers import leading_number

_BOOLEANS = {"true": "true", "yes": "true", "false": "false", "no": "false"}


def conforming_statements(statements: Sequence[StatementRow], ontology: Ontology) -> list[StatementRow]:
    """A direct write means what it says, whatever the ontology lists."""
    kept = [statement for statement in statements if statement.written]
    for statement in (_the_right_way_round(_unmodified(s), ontology) for s in statements if not s.written):
        relation = ontology.canonical_relation(statement.relation, statement.value_type)[0]
        value_type = ontology.property_type(relation, statement.subject_type)
        if value_type:
            if (value := _as_type(statement.object, value_type)) is None:
                continue
            statement = statement._replace(object=value, object_type="", value_type=value_type)
        is_listed = value_type or relation in ontology.relations
        if not ontology.closed or (is_listed and _admits(ontology, statement.subject_type, statement.object_type)):
            kept.append(statement)
    return kept


def conforming_mentions(
    mentions: Sequence[MentionRow], statements: Sequence[StatementRow], ontology: Ontology
) -> Sequence[MentionRow]:
    """A closed ontology keeps a name with no type only if it is in one of the conforming statements.

    What a mapping gives is always kept.
    """
    if not ontology.closed or not ontology.types:
        return mentions
    stated = {name for s in statements for name in ((s.subject,) if s.value_type else (s.subject, s.object))}
    given = [m for m in mentions if m.profile or is_keyed(m.full_name)]
    return [m for m in mentions if m in given or (ontology.kind(m.type) if m.type else m.full_name in stated)]


def _unmodified(s: StatementRow) -> StatementRow:
    """A `former_ceo_of` is a `ceo_of` that has ended, and an `interim_ceo_of` one with the property `interim`."""
    relation, modifiers = without_modifiers(s.relation)
    if not modifiers or s.value_type:
        return s
    if INTERIM in modifiers:
        s = s._replace(properties=json.dumps(json.loads(s.properties or "{}") | {INTERIM: True}, ensure_ascii=False))
    return s._replace(relation=relation, ended=s.ended or FORMER in modifiers)


def _the_right_way_round(s: StatementRow, ontology: Ontology) -> StatementRow:
    """Small models write "Acme ceo_of Alice", which the types give away."""
    relation, is_reversed = ontology.typed_relation(s.relation, s.subject_type, s.object_type)
    if is_reversed:
        s = s._replace(subject=s.object, subject_type=s.object_type, object=s.subject, object_type=s.subject_type)
    return s._replace(relation=relation)


def _admits(ontology: Ontology, *types: str) -> bool:
    return not ontology.types or all(ontology.kind(type) for type in types if type)


def _as_type(text: str, value_type: str) -> str | None:
    if value_type == "number":
        return leading_number(text)
    if value_type == "boolean":
        return _BOOLEANS.get(text.lower())
    if value_type == "date":
        with suppress(UsageError):
            return read_date(text)
        return None
    return text
