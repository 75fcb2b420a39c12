"""Add what a document's structure says to its ledger entry. That needs no extractor, so it is done again at no cost.

A reader leaves front matter out of the text that is hashed and extracted from. Where it states a fact, it is stored
after that text, in passages of its own, so that the fact has a span and no extraction depends on it.
"""

import json
from collections.abc import Iterator, Sequence

from factloom.core.records import DOCUMENT, DocumentRow, Entry, MentionRow, digest
from factloom.extract.entries import make_entry, refiled
from factloom.extract.findings import Findings, FoundFact, FoundName, Name, SplitDocument
from factloom.extract.split import split_document
from factloom.extract.structure.facts import PERSON, Said, read_structure
from factloom.extract.structure.fields import Span
from factloom.extract.structure.front_matter import front_matter_fields
from factloom.extract.structure.headers import find_header
from factloom.extract.structure.identity import Identity, addresses_of, identify, is_whole_file, name_without_title
from factloom.extract.structure.links import PAGES, find_links, suffix_of
from factloom.text.names import name_key
from factloom.text.sentences import Break, Sentence

_OPENING = "\n\n---\n"
# A title that names one of these says what the document is about, and is no name for the document itself.
_TOPICS = (PERSON, "organization", "place", "product", "project", "event")


def with_structure(entry: Entry) -> Entry:
    """The entry with the facts of its header, front matter and links, in place of any that it had."""
    if entry.document.is_note or entry.document.is_written or entry.document.mapping:
        return entry
    entry = without_structure(entry)
    row, body = entry.document, entry.text
    markup = json.loads(row.markup or "{}")
    text, fields = body, [] if _lists_cells(row, body) else find_header(body)
    if front_matter := markup.get("front_matter"):
        text = f"{body}{_OPENING}{front_matter}"
        # The reader has already made its date the document's.
        fields += [field for field in front_matter_fields(text, len(body) + len(_OPENING)) if field.key != "date"]
    has_links = row.markup is not None and is_whole_file(row)
    is_page = has_links and suffix_of(row.id) in PAGES
    if not fields and not has_links:
        return entry
    identity = identify(row, fields, text)
    addresses = addresses_of(row, identity)
    links = find_links(row, text, markup.get("links")) if has_links else []
    said = list(read_structure(row, text, fields, links, identity))
    said = [one for one in _distinct(said) if not (isinstance(one.other, Name) and one.other.text in addresses)]
    if not any(one.span.start >= len(body) for one in said):
        text = body
    # A page with no structure is still an entity under its title, since another may link to it.
    if not text.strip() or not (said or (is_page and identity.title)):
        return entry
    return _extended(entry, text, said, identity, addresses)


def without_structure(entry: Entry) -> Entry:
    """The entry as its extractor left it."""
    row, body = entry.document, body_of(entry.document, entry.text)
    count = sum(start < len(body) for start in row.starts)
    return Entry(
        row._replace(passages=row.passages[:count], starts=row.starts[:count]),
        body,
        entry.passages[:count],
        [
            mention._replace(addresses=()) if mention.addresses else mention
            for mention in entry.mentions
            if not mention.is_structural
        ],
        [statement for statement in entry.statements if not statement.is_structural],
    )


def refiled_with_structure(entry: Entry, row: DocumentRow) -> Entry:
    """The same extraction under another id or with other front matter, either of which changes what structure says."""
    bare = without_structure(entry)
    if entry.document.markup is None and row.markup is not None and bare == entry:
        # It was stored before structure was read. New facts would make reports due, which nobody asked to pay for.
        return refiled(entry, row._replace(markup=None))
    return with_structure(refiled(bare, row))


def body_of(row: DocumentRow, stored: str) -> str:
    """A document's text as it was read, without the front matter that is stored after it."""
    front_matter = json.loads(row.markup).get("front_matter") if row.markup else None
    return stored.removesuffix(_OPENING + front_matter) if front_matter and digest(stored) != row.content else stored


def _lists_cells(row: DocumentRow, text: str) -> bool:
    """A table's row with no prose has a line for each cell. That is no header: a mapping says what the cells mean."""
    is_row = row.source is not None and not is_whole_file(row)
    return is_row and any(f"\n{name}: " in f"\n{text}" for name in json.loads(row.metadata))


def _distinct(said: Sequence[Said]) -> list[Said]:
    """A page may link to another a hundred times, and the first is evidence enough."""
    firsts: dict[tuple[object, ...], Said] = {}
    for one in said:
        firsts.setdefault((one.relation, one.other), one)
    return list(firsts.values())


def _extended(entry: Entry, text: str, said: Sequence[Said], identity: Identity, addresses: tuple[str, ...]) -> Entry:
    row = entry.document
    document = SplitDocument(row.id, row.title, row.date, text, list(_passages(entry, text)))
    typed = {name_key(m.full_name): Name(m.full_name, m.type) for m in sorted(entry.mentions, key=_name_of) if m.type}

    def as_known(name: Name) -> Name:
        """A second type for one name would make it two things."""
        return name if name.type == PERSON else typed.get(name_key(name.text), name)

    own = as_known(Name(identity.title, DOCUMENT))
    at = text.find(identity.title, 0, 2_000) if identity.title else -1
    title = Span(at, at + len(identity.title)) if at >= 0 else None
    topic = own if own.type in _TOPICS else _untyped_topic(entry, identity.title)
    if topic or not identity.title:
        if not said:
            return entry
        said = [*said, Said(title, "about", topic)] if title and topic else said
        name = name_without_title(row, identity)
        own, title = as_known(Name(row.id if name_key(name) == name_key(own.text) else name, DOCUMENT)), None
    # A name that the text does not hold has an empty span.
    first = document.passages[0][0].start
    findings = Findings([FoundName(*(title or (first, first)), own)])
    for one in said:
        other = as_known(one.other) if isinstance(one.other, Name) else one.other
        ends = (other, own) if one.is_inverse and isinstance(other, Name) else (own, other)
        if other != own:
            findings.facts.append(FoundFact(*_in_one_passage(one, document), ends[0], one.relation, ends[1]))
        if one.named and isinstance(other, Name):
            findings.names.append(FoundName(*one.named, other))
    added = make_entry(row, document, findings, is_structural=True)
    found = {mention[1:4] for mention in entry.mentions}
    others = (mention for mention in added.mentions[1:] if mention[1:4] not in found)
    mentions = {_place(m): m for m in (added.mentions[0], *others, *entry.mentions)}
    mentions[_place(added.mentions[0])] = mentions[_place(added.mentions[0])]._replace(addresses=addresses)
    return added._replace(mentions=list(mentions.values()), statements=[*entry.statements, *added.statements])


def _untyped_topic(entry: Entry, title: str) -> Name | None:
    """The thing that the title names, where the prose states a fact about it but gives it no type."""
    ends = [Name(s.subject, s.subject_type) for s in entry.statements]
    ends += [Name(s.object, s.object_type) for s in entry.statements if not s.value_type]
    return min((end for end in ends if not end.type and name_key(end.text) == name_key(title)), default=None)


def _passages(entry: Entry, text: str) -> Iterator[list[Sentence]]:
    for start, passage in zip(entry.document.starts, entry.passages, strict=True):
        yield [Sentence(start, start + len(passage.text), Break.PARAGRAPH)]
    offset = len(entry.text)
    for run in split_document("", None, None, text[offset:]).passages:
        yield [Sentence(offset + run[0].start, offset + run[-1].end, Break.PARAGRAPH)]


def _in_one_passage(said: Said, document: SplitDocument) -> Span:
    """Where a cut falls inside a long field, the evidence starts with the passage that holds the value."""
    value = said.named.start if said.named else said.span.end - 1
    start = max(passage[0].start for passage in document.passages if passage[0].start <= value)
    return Span(max(start, said.span.start), said.span.end)


def _name_of(mention: MentionRow) -> tuple[str, str]:
    return mention.full_name, mention.type


def _place(mention: MentionRow) -> tuple[object, ...]:
    return mention.passage, mention.start, mention.end, mention.full_name, mention.type
