"""Anchors: how a write says which of the index's entities a name means, with no derived id in the ledger."""

from collections.abc import Collection

from factloom.core.records import EntityRow, FormRow
from factloom.extract.findings import Name
from factloom.graph.forms import QUALIFIER
from factloom.repository.joins import sampled_forms
from factloom.repository.tables import Repository
from factloom.text.names import name_key


def anchor_of(repo: Repository, entity: EntityRow, besides: Collection[str] = ()) -> tuple[Name, str]:
    """The name to store and its anchor. That is empty if only the documents `besides` name the entity."""
    key = name_key(entity.name)
    namesakes = sampled_forms(repo, [key] if key in entity.keys else entity.keys)
    forms = (form for form in namesakes if form.entity == entity.id)
    form = min(forms, key=lambda form: (form.document in besides, not form.ref, bool(form.anchor), form.id))
    # Writes whose place is gone share its anchor, unless a split has parted them.
    is_shared = all(other.entity == entity.id for other in namesakes if form.anchor in (other.anchor, other.place))
    anchor = form.anchor if form.anchor and is_shared else form.place
    return Name(_spelling(form), form.kind), "" if form.document in besides else anchor


def _spelling(form: FormRow) -> str:
    """With its qualifier, which keeps it from its namesakes if the anchor's document goes."""
    names = [form.name, *(cover.partition("\t")[0] for cover in form.covers)]
    name = next((name for name in names if name_key(name) == form.key), form.name)
    qualifiers = (value for mark in form.marks for topic, _, value in [mark.partition("=")] if topic == QUALIFIER)
    return name + next((f" ({value})" for value in qualifiers if name == form.name), "")
