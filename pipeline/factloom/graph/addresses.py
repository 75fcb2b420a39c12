"""How a link finds its document: the link names an address, which the document has as an alias."""

from collections.abc import Sequence

from factloom.core.records import DOCUMENT, DocumentRow, FormRow, MentionRow, StatementRow, cover, place_mark
from factloom.text.names import name_key

# The mark of a document or of a path to one. Their numerals need not agree, as in "2. Use queues" and "0002.md".
FILE = "file=yes"


def with_addresses(
    forms: list[FormRow], document: DocumentRow, mentions: Sequence[MentionRow], statements: Sequence[StatementRow]
) -> list[FormRow]:
    """Give the document's own form its addresses, and mark the forms that are only paths."""
    own = next((mention for mention in mentions if mention.addresses), None)
    if own is None:
        return forms
    name = cover(own.full_name, own.type)

    def addressed(form: FormRow) -> FormRow:
        if name not in form.covers:
            is_path = not form.mentions and form.type == DOCUMENT
            return form._replace(marks=tuple(sorted({*form.marks, FILE})), short_keys=()) if is_path else form
        # A link leads to the present version, whose title may be another.
        keys = set() if document.is_version else set(map(name_key, own.addresses)) - {form.key}
        marks = {*form.marks, FILE}
        about = [
            s for s in statements if {cover(s.subject, s.subject_type), cover(s.object, s.object_type)} & {*form.covers}
        ]
        # Two documents with one title are two things, unless prose speaks of a thing by that name.
        if all(s.is_structural for s in about) and (about or (own.is_structural and form.mentions == 1)):
            marks.add(f"path={place_mark(own.addresses[0])}")
        return form._replace(
            marks=tuple(sorted(marks)),
            alias_keys=tuple(sorted({*form.alias_keys, *keys})),
            short_keys=tuple(key for key in form.short_keys if key not in keys),
            neighbours=tuple(key for key in form.neighbours if key not in keys),
            distinct_keys=tuple(key for key in form.distinct_keys if key not in keys),
        )

    return list(map(addressed, forms))
