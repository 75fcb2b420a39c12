"""Read documents' entries from the ledger, and put others in their place."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

from factloom.core.records import Entry, PassageRow, SubjectRow, TermRow, TextRow, grouped
from factloom.repository.tables import Draft, Repository
from factloom.text.subjects import PASSAGE_COUNT, TERM_COUNT, searched_text, subject_keys, with_statements
from factloom.text.terms import terms


def read_entries(repo: Repository, ids: Collection[str]) -> dict[str, Entry]:
    documents = repo.documents.get(ids)
    texts = repo.texts.get(documents)
    passages = repo.passages.get(id for document in documents.values() for id in document.passages)
    mentions = grouped(repo.mentions.find(document=documents), lambda row: row.document)
    statements = grouped(repo.statements.find(document=documents), lambda row: row.document)
    return {
        id: Entry(
            row, texts[id].text, [passages[p] for p in row.passages], mentions.get(id, []), statements.get(id, [])
        )
        for id, row in documents.items()
    }


def write_entries(draft: Draft, entries: Mapping[str, Entry | None]) -> None:
    """Put each entry in the ledger. None removes the document."""
    sides = list(read_entries(draft, entries).values()), [entry for entry in entries.values() if entry]
    draft.documents.replace(*([entry.document for entry in side] for side in sides))
    draft.texts.replace(*([TextRow(entry.document.id, entry.text) for entry in side] for side in sides))
    draft.mentions.replace(*([row for entry in side for row in entry.mentions] for side in sides))
    draft.statements.replace(*([row for entry in side for row in entry.statements] for side in sides))
    old, new = ({row for entry in side for row in entry.passages} for side in sides)
    draft.passages.replace(old, new)
    index_passages(draft, list(old - new), list(new - old))


def index_passages(draft: Draft, gone: Sequence[PassageRow], new: Sequence[PassageRow]) -> None:
    """Keep the subjects and the term counts in step with the passages."""
    draft.subjects.replace(subjects_of(gone), subjects_of(new))
    changes = term_counts(new)
    changes.subtract(term_counts(gone))
    _count_terms(draft, changes)


def index_statements(draft: Draft) -> None:
    """Give the passages whose statements this commit changes the terms of those that now count."""
    ids = {row.passage for row in draft.evidence.touched() if not row.written and (row.wording or row.properties)}
    ids.update(row.id for row in draft.passages.touched() if row.statement_terms)
    old = list(draft.passages.get(ids).values())
    evidence = grouped(draft.evidence.find(document=(row.document for row in old)), lambda row: row.passage)
    new = [with_statements(row, evidence.get(row.id, ())) for row in old]
    draft.passages.replace(old, new)
    changes = Counter(term for row in new for term in row.statement_terms.split())
    changes.subtract(term for row in old for term in row.statement_terms.split())
    _count_terms(draft, changes)


def _count_terms(draft: Draft, changes: Mapping[str, int]) -> None:
    """A commit has one row for a term, so a further change is added to it."""
    earlier = {row.term: row for row in draft.terms.added() if row.term in changes} if changes else {}
    totals = {term: change + (earlier[term].change if term in earlier else 0) for term, change in changes.items()}
    draft.terms.replace(earlier.values(), [TermRow(term, draft.commit, n) for term, n in totals.items() if n])


def reindex_passages(draft: Draft) -> None:
    """Make the subjects again, and the term counts if they were lost."""
    passages = draft.passages.all()
    if not draft.snapshot.has_rows(draft.terms.table):
        index_passages(draft, [], passages)
    draft.subjects.replace(draft.subjects.all(), subjects_of(passages))


def subjects_of(passages: Iterable[PassageRow]) -> list[SubjectRow]:
    return [SubjectRow(key, passage.id) for passage in passages for key in subject_keys(passage)]


def term_counts(passages: Iterable[PassageRow]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for passage in passages:
        found = terms(searched_text(passage))
        counts.update({*found, *passage.statement_terms.split()})
        counts.update({PASSAGE_COUNT: 1, TERM_COUNT: len(found)})
    return counts
