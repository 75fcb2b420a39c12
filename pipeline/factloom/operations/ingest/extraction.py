"""Make ledger entries for a batch of documents, by the model or by rules."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from threading import Lock

from factloom.core.progress import Progress
from factloom.core.records import MAPPED, Entry, PassageRow, grouped
from factloom.errors import BudgetError, ReplyError
from factloom.extract.entries import make_entry, passages_of
from factloom.extract.findings import Findings, SplitDocument
from factloom.extract.packs import Copies, Outcome, extract_call, plan_calls
from factloom.extract.prepared import prepared_entry, prepared_passages
from factloom.extract.split import split_document
from factloom.extract.structure.entry import with_structure
from factloom.extract.turns import Turns
from factloom.models.chat import Chat
from factloom.models.parallel import in_order
from factloom.read.listing import Incoming
from factloom.repository.context import Context


@dataclass
class Extracted:
    """A document is in `entries` only if all of its chunks succeeded."""

    entries: dict[str, Entry] = field(default_factory=dict)
    failed: dict[str, ReplyError] = field(default_factory=dict)
    dropped: Counter[str] = field(default_factory=Counter)
    stop: BudgetError | None = None


def split(document: Incoming) -> SplitDocument:
    """What an extractor reads, which of a mapped row is only its prose."""
    row = document.row
    speakers = json.loads(row.metadata).get("speakers", ()) if row.is_note else ()
    written = row.day if row.day and not (row.date or "").startswith(row.day) else row.date
    text = document.text[slice(*document.mapped.prose or (0, 0))] if document.mapped else document.text
    return split_document(row.id, row.title, written, text)._replace(speakers=tuple(speakers))


def needs_extractor(document: Incoming) -> bool:
    return not document.mapped or bool(document.mapped.prose)


def passages_in(document: Incoming) -> list[PassageRow]:
    row, text, mapped = document
    return prepared_passages(row, text, mapped.prepare(row.id)) if mapped else passages_of(row, split(document))


def extract_documents(documents: Sequence[Incoming], chat: Chat | None, extraction: str, context: Context) -> Extracted:
    result = Extracted()
    for row, text, mapped in (document for document in documents if not needs_extractor(document)):
        assert mapped
        result.entries[row.id] = prepared_entry(
            row._replace(extraction=MAPPED), text, mapped.prepare(row.id), Findings()
        )
    if not (documents := list(filter(needs_extractor, documents))):
        return result
    if chat:
        chat.recover()
    work = partial(_extract_part, chat, extraction, context.progress)
    for part in context.executor.map("extract", work, documents, lambda document: len(document.text)):
        result.entries |= part.entries
        result.failed |= part.failed
        result.dropped += part.dropped
        result.stop = result.stop or part.stop
    return result


def _extract_part(chat: Chat | None, extraction: str, progress: Progress, part: Iterable[Incoming]) -> Extracted:
    documents = list(part)
    splits = [split(document) for document in documents]
    result = Extracted()
    progress.begin("Extracting", sum(map(_size, splits)))
    if chat:
        findings = _by_model(splits, chat, result, progress)
    else:
        # Its many patterns take long to compile, and no other command needs them.
        from factloom.extract.rules import extract_by_rules

        findings = {}
        for document in splits:
            findings[document.id] = extract_by_rules(document)
            progress.advance(_size(document))
    for incoming, document in zip(documents, splits, strict=True):
        if document.id in findings:
            row = incoming.row._replace(extraction=extraction)
            findings[row.id] = Turns(document).completed(findings[row.id])
            if mapped := incoming.mapped:
                result.entries[row.id] = prepared_entry(row, incoming.text, mapped.prepare(row.id), findings[row.id])
            else:
                result.entries[row.id] = with_structure(make_entry(row, document, findings[row.id]))
    return result


def _by_model(
    documents: Sequence[SplitDocument], chat: Chat, result: Extracted, progress: Progress
) -> dict[str, Findings]:
    turn = Lock()

    def attempt(call: list[Copies]) -> list[tuple[SplitDocument, Outcome]]:
        if stop := result.stop:
            return [(chunk, stop) for copies in call for chunk in copies]
        outcomes = list(extract_call(call, chat, turn))
        for _, outcome in outcomes:
            if isinstance(outcome, BudgetError):
                result.stop = outcome
        return outcomes

    def advance(call: list[Copies]) -> None:
        progress.advance(sum(_size(chunk) for copies in call for chunk in copies))

    done = in_order(attempt, plan_calls(documents, chat), chat.settings.concurrency, advance)
    findings = {document.id: Findings() for document in documents}
    for id, pairs in grouped(chain.from_iterable(done), lambda pair: pair[0].id).items():
        for _, outcome in pairs:
            if isinstance(outcome, Exception):
                if isinstance(outcome, ReplyError):
                    result.failed[id] = outcome
                del findings[id]
                break
            findings[id].names += outcome[0].names
            findings[id].facts += outcome[0].facts
            result.dropped += outcome[1]
    return findings


def _size(document: SplitDocument) -> int:
    return sum(sentence.end - sentence.start for passage in document.passages for sentence in passage)
