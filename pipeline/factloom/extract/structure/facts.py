"""Read a document's fields and links as facts about it."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from factloom.core.records import DOCUMENT, DocumentRow
from factloom.extract.findings import Name, Value
from factloom.extract.structure import keys
from factloom.extract.structure.fields import Field, Span, as_date, items_of, plain, trimmed, typed
from factloom.extract.structure.identity import Identity
from factloom.extract.structure.links import Link, file_named
from factloom.extract.structure.words import are_ordinary, is_a_post
from factloom.text.names import has_personal_shape, without_honorific

PERSON = "person"
_LINKS_TO = "links_to"
_LONGEST_VALUE = 200
_MOST_WORDS_IN_A_NAME = 6
_ADDRESS = re.compile(r"\S+@\S+")
# "Ada Obi <ada@example.org>", "Ada Obi (chair)", "[Ada Obi](...)", and the older "ada@example.org (Ada Obi)".
_NAME = re.compile(r"""\S+@\S+\s+\(([^()@]+)\)|[\["']*+([^<>()\[\]"@|]+?)(?=\s*(?:[<(\]"|]|\s[-–—]\s|\s\S*@|$))""")
_NUMBERED = re.compile(r"(?:([A-Za-z]{2,10})[ -]?)?#?0*(\d{1,6})(?:\s*\(.*\))?")
_REFERENCE_BEFORE = re.compile(
    rf"\b({'|'.join(sorted(keys.SUCCESSIONS)).replace('_', '[ _-]')})[\s:*_]*$", re.IGNORECASE
)


class Said(NamedTuple):
    """A fact between the document and `other`. `named` is where the text names that, if it does."""

    span: Span
    relation: str
    other: Name | Value
    named: Span | None = None
    is_inverse: bool = False


def read_structure(
    row: DocumentRow, text: str, fields: Sequence[Field], links: Sequence[Link], identity: Identity
) -> Iterator[Said]:
    taken: set[Link] = set()
    for field in fields:
        inside = [link for link in links if field.start <= link.start < field.values[-1].end]
        if keys.is_technical(field.key) or field in identity.used:
            taken.update(inside)
            continue
        for said in _read_field(row, text, field, inside, identity):
            if isinstance(said.other, Name):
                taken.update(link for link in inside if link.start < said.span.end and said.span.start < link.end)
            yield said._replace(span=Span(field.start, said.span.end))
    for link in (link for link in links if link not in taken):
        # "Superseded by" at the start of a line or of a value is said of the document, and elsewhere of anything.
        start = max(text.rfind("\n", max(0, link.start - 60), link.start) + 1, link.start - 60)
        before = _REFERENCE_BEFORE.search(text, start, link.start)
        if before and re.fullmatch(r"(?:\W*status)?\W*", text[start : before.start()], re.IGNORECASE):
            yield _linked(link, keys.as_key(before[1]))._replace(span=Span(before.start(), link.end))
        else:
            yield _linked(link, _LINKS_TO)


def _linked(link: Link, relation: str) -> Said:
    return Said(Span(link.start, link.end), relation, Name(link.target, DOCUMENT))


def _read_field(row: DocumentRow, text: str, field: Field, links: Sequence[Link], identity: Identity) -> Iterator[Said]:
    key, whole = field.key, [trimmed(span, text) for span in field.values]
    has_addresses = all(re.search(r"\w\s+<\S+(?:@| at )[^<>]+>$", span.of(text)) for span in whole)
    if not key:
        return
    if key in keys.AUTHORS or key in keys.SENDERS or keys.role_of(key) or has_addresses:
        for span in _people_in(field, text, row.metadata):
            yield _person(span, text, key)
        return
    items = items_of(field, text)
    are_links = links and all(any(link.start <= item.start + 1 < link.end for link in links) for item in items)
    if key in keys.REFERENCES or are_links:
        yield from (_linked(link, key) for link in links)
        for item in items:
            if not any(link.start < item.end and item.start < link.end for link in links):
                yield from _reference(row, item, text, key, identity)
        return
    are_dates = all(as_date(plain(item.of(text))) for item in items)
    for span in items if key in keys.LISTS or are_dates else whole:
        if (words := plain(span.of(text))) and len(words) <= _LONGEST_VALUE:
            yield Said(span, key, typed(words, key))
            # "Status: superseded by ADR-7" also refers to that document.
            if (phrase := re.fullmatch(r"(\D+?) (\w+[ -]?\d+)", words)) and not links:
                relation, target = keys.as_key(phrase[1]), _numbered(phrase[2], identity)
                if relation in keys.REFERENCES and target and span.of(text).endswith(phrase[2]):
                    yield Said(span, relation, target, Span(span.end - len(phrase[2]), span.end))


def _people_in(field: Field, text: str, metadata: str) -> list[Span]:
    """ "Obi, Ada" is one author, and "Ada Obi, Head of Sales" one person with a post."""
    items: list[Span] = []
    for item in items_of(field, text, are_people=True):
        # A mail's text lists names without their quotes, but its metadata has the header as it was sent.
        is_second_half = items and f'"{text[items[-1].start : item.end]}\\"' in metadata
        items.append(Span(items.pop().start, item.end) if is_second_half else item)
    names = [re.split(r"\s*[<(]", item.of(text))[0] for item in items]
    if len(items) == 2 and not field.is_list and text[items[0].end] == "," and names[0] == items[0].of(text):
        is_one = field.key in (*keys.AUTHORS, *keys.SENDERS) and not field.label.lower().endswith(("s", "s)"))
        if is_one and all(name.istitle() and " " not in name for name in names):
            return [Span(items[0].start, items[1].end)]
    return [item for at, item in enumerate(items) if not (at and is_a_post(names[at]))]


def _person(span: Span, text: str, key: str) -> Said:
    """Whatever is no name, such as a bare address or "all staff", is kept as a value."""
    match = _NAME.match(text, *span)
    named = Span(*match.span(match.lastindex or 0)) if match else span
    name = re.sub(r"^([^\s,]+), (?!Jr|Sr|Inc|Ltd|LLC|PhD)([^,]+)$", r"\2 \1", plain(named.of(text)))
    words = name.split()
    is_name = match and 0 < len(words) <= _MOST_WORDS_IN_A_NAME and not as_date(name) and "://" not in name
    if not is_name or not name[0].isalpha() or name[0].islower() or name.lower() in ("all", "all staff", "everyone"):
        value = plain(span.of(text))[:_LONGEST_VALUE]
        relation = "author" if key in keys.AUTHORS else "sender" if key in keys.SENDERS else keys.role_of(key) or key
        return Said(span, relation, typed(value.strip("<>") if _ADDRESS.fullmatch(value) else value, key))
    is_person = has_personal_shape(without_honorific(name).split()) and not are_ordinary(name.lower().split())
    other = Name(name, PERSON if is_person else "")
    if key in keys.AUTHORS or key in keys.SENDERS:
        return Said(span, "wrote" if key in keys.AUTHORS else "sent", other, named, is_inverse=True)
    return Said(span, keys.role_of(key) or key, other, named)


def _reference(row: DocumentRow, span: Span, text: str, key: str, identity: Identity) -> Iterator[Said]:
    words = plain(span.of(text))
    if file := file_named(words, row):
        yield Said(span, key, Name(file, DOCUMENT))
    elif target := _numbered(words, identity):
        yield Said(span, key, target, span)
    elif len(words) <= _LONGEST_VALUE:
        value = typed(words, key)
        is_title = value.type == "text" and words[0].isupper() and "://" not in words
        yield Said(span, key, Name(words), span) if is_title else Said(span, key, value)


def _numbered(words: str, identity: Identity) -> Name | None:
    """A bare number is that of another document in the same series."""
    match = _NUMBERED.fullmatch(words)
    series = match and (match[1] or identity.series)
    if not match or not series or not (series.isupper() or series.upper() == identity.series.upper()):
        return None
    return Name(f"{identity.series if series.upper() == identity.series.upper() else series} {match[2]}", DOCUMENT)
