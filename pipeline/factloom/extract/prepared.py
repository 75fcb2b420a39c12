"""The entry of a document that brings its own names and facts, with what an extractor finds in its prose."""

from collections.abc import Iterable
from itertools import pairwise

from factloom.core.records import DocumentRow, Entry, PassageRow, grouped
from factloom.extract.entries import make_entry, passages_of
from factloom.extract.findings import Findings, Name, Prepared, SplitDocument
from factloom.extract.split import split_document
from factloom.graph.profiles import profile_of
from factloom.text.names import has_personal_shape, name_key
from factloom.text.sentences import Break, Sentence

_ONE_PASSAGE = 1_000


def prepared_passages(row: DocumentRow, text: str, prepared: Prepared) -> list[PassageRow]:
    return _with_gist(passages_of(row, _split(row, text, prepared)), prepared)


def prepared_entry(row: DocumentRow, text: str, prepared: Prepared, in_prose: Findings) -> Entry:
    """The spans of `in_prose` count from the start of the prose."""
    findings = prepared.findings
    if prepared.prose and (in_prose.names or in_prose.facts):
        shift, own = prepared.prose[0], _own_names(prepared, text)

        def meant(name: Name) -> Name:
            return own.get(name_key(name.text), name)

        names = [
            n._replace(start=n.start + shift, end=n.end + shift, refers_to=meant(n.refers_to)) for n in in_prose.names
        ]
        facts = [
            fact._replace(
                start=fact.start + shift,
                end=fact.end + shift,
                subject=meant(fact.subject),
                object=meant(fact.object) if isinstance(fact.object, Name) else fact.object,
            )
            for fact in in_prose.facts
        ]
        findings = Findings([*names, *findings.names], [*findings.facts, *facts])
    entry = make_entry(row, _split(row, text, prepared), findings)
    return entry._replace(passages=_with_gist(entry.passages, prepared))


def _own_names(prepared: Prepared, text: str) -> dict[str, Name]:
    """The row's entities by their names, and by a given name or a surname that only one of them has."""

    def unique(pairs: Iterable[tuple[str, Name]]) -> dict[str, Name]:
        return {key: found[0][1] for key, found in grouped(set(pairs), lambda pair: pair[0]).items() if len(found) == 1}

    named = [
        (spelling, found.refers_to)
        for found in prepared.findings.names
        if found.profile
        for spelling in (profile_of(found.profile).name, text[found.start : found.end])
        if spelling
    ]
    people = [(spelling.split(), name) for spelling, name in named if has_personal_shape(spelling.split())]
    short = unique((name_key(word), name) for words, name in people for word in (words[0], words[-1]))
    return short | unique((name_key(spelling), name) for spelling, name in named)


def _split(row: DocumentRow, text: str, prepared: Prepared) -> SplitDocument:
    """The cells, the prose and the content each start a passage. The prose is cut as it was for the extractor."""
    cuts = sorted({0, prepared.listed, *(prepared.prose or ()), len(text)})
    passages = []
    for start, end in pairwise(cuts):
        if start == 0 and end <= _ONE_PASSAGE:
            passages.append([Sentence(0, end, Break.PARAGRAPH)])
        else:
            found = split_document(row.id, None, None, text[start:end]).passages
            passages += [[s._replace(start=s.start + start, end=s.end + start) for s in passage] for passage in found]
    return SplitDocument(row.id, row.title, row.date, text, passages)


def _with_gist(passages: list[PassageRow], prepared: Prepared) -> list[PassageRow]:
    return [passages[0]._replace(gist=prepared.gist), *passages[1:]] if passages else []
