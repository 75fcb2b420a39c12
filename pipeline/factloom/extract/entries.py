"""A document's entry in the ledger: made from an extractor's findings, moved to another id, or superseded."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Mapping

from factloom.core.records import DocumentRow, Entry, MentionRow, PassageRow, StatementRow, digest, passage_id
from factloom.extract.findings import Findings, FoundFact, FoundName, Name, SplitDocument, Value
from factloom.text.names import name_key


def make_entry(row: DocumentRow, document: SplitDocument, findings: Findings, *, is_structural: bool = False) -> Entry:
    starts = [passage[0].start for passage in document.passages]
    passages = passages_of(row, document)

    def locate(start: int, end: int) -> tuple[str, int, int]:
        at = bisect_right(starts, start) - 1
        return passages[at].id, start - starts[at], min(end - starts[at], len(passages[at].text))

    mentions = {
        found[:3]: _mention(row.id, *locate(found.start, found.end), document.text, found) for found in findings.names
    }
    statements = (_statement(row, *locate(fact.start, fact.end), fact) for fact in findings.facts)
    if is_structural:
        mentions = {place: mention._replace(is_structural=True) for place, mention in mentions.items()}
        statements = (statement._replace(is_structural=True) for statement in statements)
    row = row._replace(passages=tuple(passage.id for passage in passages), starts=tuple(starts))
    return Entry(row, document.text, passages, list(mentions.values()), _identified(statements))


def passages_of(row: DocumentRow, document: SplitDocument) -> list[PassageRow]:
    return _passages(row, [document.text[passage[0].start : passage[-1].end] for passage in document.passages])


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


def superseded(old: Entry, new: Entry, when: str) -> Entry:
    """The earlier version of a document, in which the statements that the new one drops are withdrawn."""

    def triple(statement: StatementRow) -> tuple[str, str, str]:
        return name_key(statement.subject), statement.relation, name_key(statement.object)

    kept = set(map(triple, new.statements))
    statements = [s._replace(withdrawn="" if triple(s) in kept else when) for s in old.statements]
    return as_version(old._replace(statements=statements))


def as_version(entry: Entry) -> Entry:
    """The same entry as the next earlier version of its document."""
    row = entry.document
    id = f"{row.id}@{len(row.versions) + 1}-{row.content[:6]}"
    return refiled(entry, row._replace(id=id, versions=(), is_version=True))


def anchored(entry: Entry, meanings: Mapping[Name, tuple[Name, str]]) -> Entry:
    """The same entry with some names spelt as they are known elsewhere, each with its anchor there."""

    def mention(row: MentionRow) -> MentionRow:
        name, anchor = meanings.get(Name(row.full_name, row.type), (Name(row.full_name, row.type), row.anchor))
        return row._replace(full_name=name.text, type=name.type, anchor=anchor)

    def statement(row: StatementRow) -> StatementRow:
        if meaning := meanings.get(Name(row.subject, row.subject_type)):
            row = row._replace(subject=meaning[0].text, subject_type=meaning[0].type)
        if not row.value_type and (meaning := meanings.get(Name(row.object, row.object_type))):
            row = row._replace(object=meaning[0].text, object_type=meaning[0].type)
        return row

    mentions = {(*row[:4], row.full_name, row.type): row for row in map(mention, entry.mentions)}
    return entry._replace(mentions=list(mentions.values()), statements=_identified(map(statement, entry.statements)))


def _passages(row: DocumentRow, texts: list[str]) -> list[PassageRow]:
    seen: Counter[str] = Counter()
    passages = []
    for text in texts:
        passages.append(PassageRow(passage_id(row.id, text, seen[text]), row.id, text, row.title))
        seen[text] += 1
    return passages


def _mention(document: str, passage: str, start: int, end: int, text: str, found: FoundName) -> MentionRow:
    said = found.description, found.anchor, found.profile
    return MentionRow(
        document, passage, start, end, text[found.start : found.start + end - start], *found.refers_to, *said
    )


def _statement(document: DocumentRow, passage: str, start: int, end: int, fact: FoundFact) -> StatementRow:
    types = ("", fact.object.type) if isinstance(fact.object, Value) else (fact.object.type, None)
    said = (*fact.subject, fact.relation, fact.object.text, *types, fact.valid_from, fact.valid_to, fact.ended)
    written = document.is_written, fact.replace, fact.properties, fact.wording, fact.kind, fact.inferred
    return StatementRow._make(("", document.id, passage, start, end, *said, None, *written, False))


def _identified(statements: Iterable[StatementRow]) -> list[StatementRow]:
    """An extractor's statement keeps the id that it had before rows gained `is_structural`."""
    ids = ((s, digest(*(s[1:] if s.is_structural else s[1:-1]), length=20)) for s in statements)
    return list(dict.fromkeys(s._replace(id=f"s{id}") for s, id in ids))
