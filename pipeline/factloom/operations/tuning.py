"""`tune`: extract a sample of a corpus, and propose an ontology for it."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from factloom.core.ontology import Ontology
from factloom.core.records import StatementRow, digest, grouped
from factloom.errors import FactloomError, ReplyError, UsageError
from factloom.extract.proposal import proposed_relations
from factloom.extract.split import chunks
from factloom.models.meter import Meter
from factloom.operations.ingest.extraction import extract_documents, split
from factloom.read.listing import Incoming, read_targets
from factloom.read.sources import find_targets
from factloom.repository.context import Context
from factloom.repository.setup import Setup
from factloom.results import TuneResult, Usage
from factloom.store.disk import writing_to

_MOST_RELATIONS = 40
_HEADER = """\
# Proposed from {chunks} chunks by {extractor}. Edit it, then give it to `ingest` or `rebuild` as --ontology.
# Check `one_at_a_time` above all: with it, a later fact ends an earlier one.
"""


def tune(context: Context, paths: Sequence[str | os.PathLike[str]], output: Path, sample: int) -> TuneResult:
    if not paths or sample < 1:
        raise UsageError("there is nothing to sample; give a PATH, and a --sample of 1 or more")
    if output.exists():
        raise UsageError(f"{output} is already there; move it away, or give another --output")
    store, settings = context.store, context.settings
    setup = Setup.remembered(context.head(may_be_new=True)).overridden(settings)
    chat = setup.chat(settings, Meter(settings))
    targets = find_targets(paths, {}, settings)
    listing = read_targets(targets, [target.source for target in targets], store.own_paths(), settings.parse_seconds)
    pieces = sorted(
        (piece for document in listing.documents.values() for piece in _pieces(document)), key=lambda p: digest(p.text)
    )[:sample]
    if not pieces:
        raise FactloomError("those paths hold no text to sample; check them, and any --include or --exclude")
    extracted = extract_documents(pieces, chat, "", context)
    if not extracted.entries:
        raise extracted.stop or next(iter(extracted.failed.values()))

    base, entries = setup.ontology, extracted.entries.values()
    statements = [statement for entry in entries for statement in entry.statements]
    types = Counter(
        base.canonical_type(type) for e in entries for _, type in {(m.full_name, m.type) for m in e.mentions} if type
    )
    uses = grouped(statements, lambda s: base.canonical_relation(s.relation, s.value_type)[0])
    common = sorted(uses, key=lambda name: (-len(uses[name]), name))[:_MOST_RELATIONS]
    properties = {
        name: uses[name] for name in common if name not in base.relations and all(s.value_type for s in uses[name])
    }
    relations: dict[str, Any] = {
        name: base.relation(name).model_dump(mode="json", exclude_defaults=True)
        for name in common
        if name not in properties
    }
    warnings = [
        f"{len(extracted.failed)} chunks are left out: {error}" for error in list(extracted.failed.values())[:1]
    ]
    if chat and (unlisted := {name: uses[name] for name in relations if name not in base.relations}):
        try:
            proposed = proposed_relations(unlisted, chat)
        except ReplyError as error:
            warnings.append(f"the relations are listed as they were found, ungrouped: {error}")
        else:
            absorbed = {
                word for fields in proposed.values() for key in ("synonyms", "inverses") for word in fields.get(key, ())
            }
            relations = {name: fields for name, fields in (proposed | relations).items() if name not in absorbed}
            relations |= {name: fields for name, fields in proposed.items() if name not in base.relations}

    content = {
        "closed": False,
        "types": {name: _type(name, base, properties) for name, _ in types.most_common()},
        "relations": relations,
    }
    content["aliases"] = base.model_dump(mode="json")["aliases"]
    Ontology.model_validate(content)
    header = _HEADER.format(chunks=len(entries), extractor=chat.model if chat else "the embedded default")
    with writing_to(output.parent):
        output.write_text(
            header + yaml.safe_dump(content, sort_keys=False, allow_unicode=True, default_flow_style=None),
            encoding="utf-8",
        )
    return TuneResult(
        files=[str(output)],
        types=dict(types.most_common()),
        relations={name: len(uses[name]) for name in common},
        skipped=listing.skipped,
        usage=chat.meter.usage() if chat else Usage(),
        warnings=warnings,
    )


def _pieces(document: Incoming) -> list[Incoming]:
    """Each chunk as a document of its own, so that one long text does not use the sample up."""
    spans = ((chunk.passages[0][0].start, chunk.passages[-1][-1].end) for chunk in chunks(split(document)))
    return [
        Incoming(document.row._replace(id=f"{document.row.id}:{start}"), document.text[start:end])
        for start, end in spans
    ]


def _type(name: str, base: Ontology, properties: dict[str, list[StatementRow]]) -> dict[str, Any]:
    own = {
        relation: Counter(s.value_type for s in statements).most_common(1)[0][0]
        for relation, statements in properties.items()
        if any(base.canonical_type(s.subject_type) == name for s in statements)
    }
    listed = base.types[name].model_dump(mode="json", exclude_defaults=True) if name in base.types else {}
    return listed | ({"properties": own | listed.get("properties", {})} if own else {})
