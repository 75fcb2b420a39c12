"""Keep the graphs that views show between queries, and bring one up to date with what later commits changed."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from factloom.core.caches import on_close
from factloom.core.periods import ALWAYS, now, period_of
from factloom.core.records import CommitRow, FactRow, commit_id
from factloom.query.filters import read_timespan
from factloom.query.view import View
from factloom.repository.log import PURGE

G = TypeVar("G")

_GRAPHS_KEPT = 3
# What passes these filters depends on more than an entity's and a fact's own rows.
_WIDE_FILTERS = ("source", "where", "published", "relation")


class _Entry(NamedTuple, Generic[G]):
    """A graph of the commit `commit`, loaded when `head` was the newest, and true until the moment `expires`."""

    graph: G
    commit: int
    head: CommitRow | None
    expires: int


class GraphCache(Generic[G]):
    """The last few graphs of one dialect. A graph that it has given out is never changed.

    `load` makes a graph from every fact. `update` makes one from an earlier graph and that one's commit.
    """

    def __init__(self, load: Callable[[View, list[FactRow]], G], update: Callable[[G, View, int], G]) -> None:
        self._load, self._update = load, update
        self._entries: OrderedDict[tuple[Path, Hashable], _Entry[G]] = OrderedDict()
        self._lock = threading.Lock()
        on_close(self._forget)

    def graph_of(self, view: View) -> G:
        key, commit = (view.repo.folder, _key(view)), view.repo.commit
        with self._lock:
            entry = self._entries.pop(key, None)
            present, is_sound = period_of(now()).start, bool(entry and _is_sound(entry, view))
            if entry and is_sound and entry.commit == commit:
                graph, expires = entry.graph, entry.expires
            elif entry and is_sound and entry.commit < commit and not has_wide_filter(view):
                graph = self._update(entry.graph, view, entry.commit)
                expires = min(entry.expires, _next_bound(view.repo.facts.new_since(entry.commit), present))
            else:
                graph, expires = self._load(view, facts := view.repo.facts.all()), _next_bound(facts, present)
            head = view.head.commits.get([commit_id(view.head.commit)]).get(commit_id(view.head.commit))
            self._entries[key] = _Entry(graph, commit, head, expires)
            while len(self._entries) > _GRAPHS_KEPT:
                self._entries.popitem(last=False)
            return graph

    def _forget(self, folder: Path) -> None:
        with self._lock:
            for key in [key for key in self._entries if folder in key]:
                del self._entries[key]


def has_wide_filter(view: View) -> bool:
    return any(view.filters.get(name) for name in _WIDE_FILTERS)


def _next_bound(facts: Iterable[FactRow], present: int) -> int:
    """Return the first moment after the present at which one of these facts starts or ends."""
    bounds = {bound for fact in facts for bound in (fact.valid_from, fact.valid_to) if bound}
    return min((moment for bound in bounds for moment in period_of(bound) if moment > present), default=ALWAYS.stop)


def _key(view: View) -> Hashable:
    manifest, published = view.head.manifest, view.filters.get("published")
    return (
        (manifest.identity, manifest.format, manifest.views_from),
        view.repo.commit if view.repo.commit < view.head.commit else None,
        (view.kinds, view.at and view.at.text, published and read_timespan(published, "--published").period),
        repr([view.filters.get(name) or None for name in _WIDE_FILTERS]),
    )


def _is_sound(entry: _Entry[G], view: View) -> bool:
    """A purge rewrites history, and an index that was restored from a backup may have another one."""
    if not entry.head or entry.expires <= period_of(now()).start:
        return False
    since = view.head.commits.get(map(commit_id, range(int(entry.head.id), view.head.commit + 1)))
    return since.pop(entry.head.id, None) == entry.head and all(row.action != PURGE for row in since.values())
