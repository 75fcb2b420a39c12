"""Leave out the mapped rows that refer to a row which is not there."""

from collections import Counter

from factloom.read.listing import Listing
from factloom.read.parts import Reference
from factloom.repository.joins import sampled_forms
from factloom.repository.tables import Repository
from factloom.results import Skipped
from factloom.text.names import keyed_name, name_key, snake_case


def check_references(head: Repository, listing: Listing, *, prunes: bool) -> None:
    """A type that no row has yet is not checked, since its table may come in a later ingest."""
    references = {id: document.mapped.references for id, document in listing.documents.items() if document.mapped}
    defined = {(snake_case(type), key) for type, key in listing.defined}
    unknown = {_identity(reference) for found in references.values() for reference in found} - defined
    keys = {name_key(keyed_name(*identity)): identity for identity in unknown}
    stored = [form for form in sampled_forms(head, keys) if form.profile]
    rows = head.documents.get(form.document for form in stored)
    for form in stored:
        row = rows[form.document]
        is_going = prunes and any(t.source.name == row.source and t.covers(row.file or "") for t in listing.targets)
        if not row.is_version and not (is_going and listing.unread.isdisjoint((row.id, row.id.partition("#")[0]))):
            defined.add(keys[form.key])
    types = {type for type, _ in defined}
    waiting: Counter[str] = Counter()
    for id, found in references.items():
        dangling = [reference for reference in found if _identity(reference) not in defined]
        waiting.update({reference.type for reference in dangling if snake_case(reference.type) not in types})
        for reference in [reference for reference in dangling if snake_case(reference.type) in types][:1]:
            row = listing.documents.pop(id).row
            file = next(t.source.file_id(row.file or "") for t in listing.targets if t.source.name == row.source)
            cause = (
                f"no row gives the {reference.type} with the key {reference.key!r}; add that row, or correct this cell"
            )
            listing.unread.add(id)
            listing.skipped.append(Skipped(source=f"{file}, {reference.place}", cause=cause))
    listing.warnings += [
        f"{count} rows refer to a {type}, and no row gives one yet, so those are known only by their keys"
        for type, count in waiting.items()
    ]


def _identity(reference: Reference) -> tuple[str, str]:
    return snake_case(reference.type), reference.key
