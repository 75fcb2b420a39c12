"""`sources move`: say where a source is now."""

import os

from factloom.errors import UsageError
from factloom.query.filters import DocumentFilter
from factloom.read.sources import is_a_file, location
from factloom.repository.context import Context
from factloom.repository.setup import saving_source, sources_of
from factloom.repository.tables import Repository
from factloom.update.change import Change
from factloom.update.commit import commit_and_index
from factloom.update.upgrade import open_writer


def move_source(context: Context, name: str, path: str | os.PathLike[str]) -> None:
    place = location(path)
    is_file = is_a_file(place)

    def plan(head: Repository) -> Change:
        sources = sources_of(head)
        DocumentFilter(head, {"source": name})
        if sources[name].is_file != is_file:
            raise UsageError(f"the source {name!r} is a {'folder' if is_file else 'file'}; give the path of one")
        for other in sources.values():
            if other.name != name and other.path == place:
                raise UsageError(f"{place} is already the source {other.name!r}; remove one of the two")
        moved = sources[name].model_copy(update={"path": place})
        return Change(action="sources move", rows=(saving_source(head, name, moved),))

    commit_and_index(open_writer(context).connected(), plan)
