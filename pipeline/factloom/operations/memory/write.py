"""`write`: entities and facts as an agent gives them, in one commit and with no chat call."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from factloom.core.progress import Progress
from factloom.core.records import WRITE_PREFIX, mint_id
from factloom.core.resources import first_problem
from factloom.core.settings import Settings
from factloom.core.writes import EntityWrite, FactWrite
from factloom.errors import NotFoundError, UsageError
from factloom.operations.memory.compose import Composer
from factloom.operations.memory.results import written
from factloom.repository.erasure import resume_purge
from factloom.repository.setup import Setup
from factloom.results import WriteResult
from factloom.store.snapshot import Draft
from factloom.store.store import Store
from factloom.update.writer import Edit, Writer, next_time

Model = TypeVar("Model", bound=BaseModel)
Items = Sequence[Mapping[str, Any]]


def write(store: Store, entities: Items, facts: Items, settings: Settings, progress: Progress) -> WriteResult:
    items: list[EntityWrite | FactWrite] = [
        *checked(EntityWrite, entities, "entity"),
        *checked(FactWrite, facts, "fact"),
    ]
    if not items:
        raise UsageError("there is nothing to write; give entities or facts")
    resume_purge(store)
    writer = Writer(store, store.head(may_be_new=True), settings, progress)
    writer.connect(chat=False)
    edit = Edit("write", organize=writer.is_due_to_organize, is_small=True)
    edit.remembers = () if writer.head.commit else Setup.__match_args__
    id, warnings = "", list[str]()

    def prepare(draft: Draft) -> None:
        nonlocal id, warnings
        id = mint_id(WRITE_PREFIX, draft.manifest.identity, draft.commit)
        composer = Composer(draft.base, writer.setup.ontology, next_time(draft))
        composer.compose(id, items)
        edit.entries, edit.not_before = dict(composer.entries), composer.clock
        warnings = composer.warnings
        changed = sum(entry.document.is_version for entry in composer.entries.values())
        edit.counts = {"added": len(items) - changed, "changed": changed}

    edit.prepare = prepare
    try:
        writer.commit(edit)
    except NotFoundError as error:
        raise type(error)(f"nothing was written, as {error}") from error
    documents = [id for id, entry in edit.entries.items() if entry and not entry.document.is_version]
    writer.finish_when_due()
    return written(writer, documents[0] if len(documents) == 1 else id, documents, [*warnings, *writer.warnings])


def checked(model: type[Model], items: Iterable[Any] | None, what: str) -> list[Model]:
    if isinstance(items, str | Mapping) or not isinstance(items, Iterable | None):
        raise UsageError(f"a list is wanted, with a mapping for each {what}; put it in one")
    valid = []
    for number, item in enumerate(items or (), 1):
        try:
            given = {name: v for name, v in item.items() if v is not None} if isinstance(item, Mapping) else item
            valid.append(model.model_validate(given))
        except ValidationError as error:
            raise UsageError(f"{what} {number}: {first_problem(error)}; nothing was written, so correct it") from error
    return valid
