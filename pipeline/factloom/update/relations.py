"""Keep count of the relation names in use, and find the documents that a change of the vocabulary bears on."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence

from factloom.core.records import RelationRow, RelationUseRow, StatementRow, grouped
from factloom.graph.evidence import relation_of
from factloom.graph.relations import INTERIM, Vocabulary
from factloom.repository.tables import Draft
from factloom.repository.vocabulary import save_vocabulary, vocabulary_of


def update_relations(
    draft: Draft, documents: Collection[str], statements: Mapping[str, Sequence[StatementRow]], before: Vocabulary
) -> tuple[Vocabulary, set[str]]:
    """Returns the new vocabulary, and the documents with a statement that it reads otherwise than `before` did."""
    after = vocabulary_of(draft)
    old, new = draft.relation_uses.find(document=documents), list(_uses(draft, statements, after))
    draft.relation_uses.replace(old, new)
    changes: dict[str, Counter[str]] = {}
    for sign, uses in ((-1, old), (1, new)):
        for use in (use for use in uses if use.is_extracted):
            counts = {"documents": sign, "alignable": sign * use.is_alignable, "interim": sign * use.is_interim}
            changes.setdefault(use.name, Counter()).update(counts)
    stored = draft.relations.get(changes)
    totals = (_added(stored.get(name, RelationRow(name)), change) for name, change in changes.items())
    rows = [row for row in totals if row.documents]
    draft.relations.replace(stored.values(), rows)
    was, now = ({row.name: bool(row.interim) for row in side} for side in (stored.values(), rows))
    if was != now or draft.alignments.touched():
        after = save_vocabulary(draft)
    return after, {use.document for use in draft.relation_uses.find(name=after.differences(before))}


def _uses(
    draft: Draft, statements: Mapping[str, Sequence[StatementRow]], vocabulary: Vocabulary
) -> Iterator[RelationUseRow]:
    def listed_name(s: StatementRow) -> str:
        if s.written:
            return relation_of(s, vocabulary).name
        return vocabulary.ontology.canonical_relation(s.relation, s.value_type)[0]

    for id, document in draft.documents.get(statements).items():
        for name, said in grouped(statements[id], listed_name).items():
            is_interim = any(f'"{INTERIM}": true' in s.properties for s in said)
            is_extracted = not all(s.written or s.is_structural for s in said)
            yield RelationUseRow(name, id, is_extracted, is_extracted and document.is_alignable, is_interim)


def _added(row: RelationRow, change: Counter[str]) -> RelationRow:
    return RelationRow(row.name, *(getattr(row, count) + change[count] for count in RelationRow._fields[1:]))
