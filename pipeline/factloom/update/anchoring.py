"""Tie the names in notes to the index's entities, and keep anchors true when documents move."""

from collections.abc import Collection, Mapping

from factloom.core.ontology import Ontology
from factloom.core.records import Entry, place_mark
from factloom.extract.entries import anchored
from factloom.extract.findings import Name
from factloom.graph.forms import PERSON
from factloom.repository.joins import all_forms, anchor_of, entities_by_key, sampled_forms
from factloom.repository.tables import Draft, Repository
from factloom.text.names import name_key


def anchor_notes(repo: Repository, entries: Mapping[str, Entry | None], ontology: Ontology) -> dict[str, Entry]:
    """In a note, a lone name such as "Alice" means what a look-up of it finds, if that is one thing.

    Documents need a shared fact for that, but an agent's notes all come from one small world.
    """
    firsts: dict[str, str] = {}
    notes = {}
    for id, entry in entries.items():
        if entry and entry.document.is_note and not entry.document.is_version:
            lone = {name for m in entry.mentions if " " not in name_key((name := Name(m.full_name, m.type)).text)}
            meanings = {name: _meaning(repo, name, entries, ontology) for name in lone}
            found = {name: meaning for name, meaning in meanings.items() if meaning}
            # A new name is the same throughout a conversation.
            found |= {
                name: (name, firsts.setdefault(name_key(name.text), place_mark(id))) for name in lone - found.keys()
            }
            notes[id] = anchored(entry, found)
    return notes


def _meaning(repo: Repository, name: Name, besides: Collection[str], ontology: Ontology) -> tuple[Name, str] | None:
    key, kind = name_key(name.text), ontology.kind(name.type)
    named = entities_by_key(repo, [key]).get(key, [])
    possible = [
        entity
        for entity in named
        if (not kind or ontology.kind(entity.type) in ("", kind))
        and (key in entity.keys or ontology.kind(entity.type) == PERSON)
    ]
    if len(possible) != 1:
        return None
    known, anchor = anchor_of(repo, possible[0], besides)
    return (Name(known.text, known.type or name.type), anchor) if anchor else None


def carry_anchors(draft: Draft, moves: Mapping[str, str]) -> set[str]:
    """Returns the documents whose anchors moved."""
    places = {place_mark(old): place_mark(new) for old, new in moves.items()}
    keys = {form.key for form in draft.forms.find(document=moves)}
    namesakes = all_forms(draft, {form.key for form in sampled_forms(draft, keys) if form.anchor})
    documents = {form.document for form in namesakes if form.anchor in places}
    mentions = [row for row in draft.mentions.find(document=documents) if row.anchor in places]
    draft.mentions.replace(mentions, [row._replace(anchor=places[row.anchor]) for row in mentions])
    return documents
