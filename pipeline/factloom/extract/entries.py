"""A document's entry in the ledger: made from an extractor's findings, moved to another id, or superseded."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable

from factloom.extract.findings import Findings, FoundFact, SplitDocument, Value
from factloom.records import DocumentRow, Entry, MentionRow, PassageRow, StatementRow, digest, passage_id
from factloom.text.names import name_key


def make_entry(row: DocumentRow, document: SplitDocument, findings: Findings) -> Entry:
    starts = [passage[0].start for passage in document.passages]
    texts = [document.text[passage[0].start : passage[-1].end] for passage in document.passages]
    passages = _passages(row, texts)

    def locate(start: int, end: int) -> tuple[str, int, int]:
        at = bisect_right(starts, start) - 1
        return passages[at].id, start - starts[at], min(end - starts[at], len(texts[at]))

    mentions = {
        (start, end, name): MentionRow(row.id, *locate(start, end), document.text[start:end], *name, description)
        for start, end, name, description in findings.names
    }
    statements = (_statement(row.id, *locate(fact.start, fact.end), fact) for fact in findings.facts)
    row = row._replace(passages=tuple(passage.id for passage in passages), starts=tuple(starts))
    return Entry(row, document.text, passages, list(mentions.values()), _identified(statements))


def refiled(entry: Entry, row: DocumentRow) -> Entry:
    """The same extraction under another id or with other metadata."""
    passages = _passages(row, [passage.text for passage in entry.passages])
    new_id = {old.id: new.id for old, new in zip(entry.passages, passages, strict=True)}
    return Entry(
        row._replace(
            passages=tuple(new_id.values()), starts=entry.document.starts, extraction=entry.document.extraction
        ),
        entry.text,
        passages,
        [mention._replace(document=row.id, passage=new_id[mention.passage]) for mention in entry.mentions],
        _identified(s._replace(document=row.id, passage=new_id[s.passage]) for s in entry.statements),
    )


def superseded(old: Entry, new: Entry, id: str, when: str) -> Entry:
    """The earlier version of a document, in which the statements that the new one drops are withdrawn."""

    def claim(statement: StatementRow) -> tuple[str, str, str]:
        return name_key(statement.subject), statement.relation, name_key(statement.object)

    kept = set(map(claim, new.statements))
    statements = [s._replace(withdrawn="" if claim(s) in kept else when) for s in old.statements]
    return refiled(old._replace(statements=statements), old.document._replace(id=id, versions=(), is_version=True))


def _passages(row: DocumentRow, texts: list[str]) -> list[PassageRow]:
    seen: Counter[str] = Counter()
    passages = []
    for text in texts:
        passages.append(PassageRow(passage_id(row.id, text, seen[text]), row.id, text, row.title))
        seen[text] += 1
    return passages


def _statement(document: str, passage: str, start: int, end: int, fact: FoundFact) -> StatementRow:
    types = ("", fact.object.type) if isinstance(fact.object, Value) else (fact.object.type, None)
    said = (*fact.subject, fact.relation, fact.object.text, *types, fact.valid_from, fact.valid_to, fact.ended)
    return StatementRow._make(("", document, passage, start, end, *said, None))


def _identified(statements: Iterable[StatementRow]) -> list[StatementRow]:
    return list(dict.fromkeys(s._replace(id=f"s{digest(*s[1:], length=20)}") for s in statements))
