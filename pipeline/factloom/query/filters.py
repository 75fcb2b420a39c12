"""The filters that every read takes, checked and parsed."""

import json
from collections.abc import Collection
from typing import NamedTuple

from factloom.core.options import Filters, Strings, When, as_list, key_values
from factloom.core.periods import Period, between, now, period_of
from factloom.core.records import HOLDING_KINDS, KINDS, DocumentRow
from factloom.document import jsonable
from factloom.errors import NotFoundError, UsageError, did_you_mean
from factloom.repository.setup import sources_of
from factloom.repository.tables import Repository
from factloom.text.dates import read_date


class Timespan(NamedTuple):
    text: str
    period: Period


def read_timespan(value: When, option: str) -> Timespan:
    """`2024`, `2024-03-05`, `2023..2025`, `..2024`, `2024..` or `now`."""
    try:
        if not isinstance(value, str):
            value = read_date(value)
        parts = [part.strip() for part in value.split("..")]
        if len(parts) > 2 or not any(parts):
            raise UsageError(f"{value!r} is no period; write one like 2024, 2023..2025 or now")
        texts = ["now" if part.lower() == "now" else part and read_date(part) for part in parts]
    except UsageError as error:
        raise UsageError(f"{option}: {error}") from error
    present = now()
    bounds = [present if text == "now" else text for text in texts]
    period = between(bounds[0], bounds[-1])
    if period.stop <= period.start:
        raise UsageError(f"{option}: {value!r} ends before it starts; put the earlier date first")
    return Timespan("..".join(texts), period)


def read_kinds(value: Strings | None) -> frozenset[str]:
    """States and events by default, so that a program that knows no kinds never takes a denial for a fact."""
    for kind in set(as_list(value)) - {*KINDS, "all"}:
        raise UsageError(f"there is no kind of fact {kind!r}; {did_you_mean(str(kind), [*KINDS, 'all'])}")
    return frozenset(KINDS if "all" in as_list(value) else as_list(value) or HOLDING_KINDS)


def check_commit(head: Repository, commit: int) -> None:
    if not isinstance(commit, int):
        raise UsageError(f"the commit {commit!r} is not a number; `factloom log` lists them")
    if not 1 <= commit <= head.commit:
        raise NotFoundError(f"there is no commit {commit}; the newest is {head.commit}, and `factloom log` lists them")


def commit_before(head: Repository, moment: int) -> int:
    return max((int(row.id) for row in head.commits.all() if period_of(row.time).start < moment), default=0)


def repository_for(head: Repository, filters: Filters) -> Repository:
    for name in filters.keys() - Filters.__optional_keys__:
        raise UsageError(f"there is no argument {name!r}; {did_you_mean(name, Filters.__optional_keys__)}")
    commit, known_at = filters.get("commit"), filters.get("known_at")
    if known_at is not None:
        if commit is not None:
            raise UsageError("--known-at and --commit both choose a commit; give one of them")
        commit = commit_before(head, read_timespan(known_at, "--known-at").period.stop)
    elif commit is not None:
        check_commit(head, commit)
    if commit and commit < head.manifest.views_from:
        raise NotFoundError(
            f"the graph at commit {commit} was lost to damage; read commit {head.manifest.views_from} or later"
        )
    return head if commit is None else head.at(commit)


class DocumentFilter:
    def __init__(self, head: Repository, filters: Filters, former_sources: Collection[str] = ()) -> None:
        self.sources = set(as_list(filters.get("source")))
        known = sources_of(head) if self.sources else {}
        for name in self.sources - known.keys() - set(former_sources):
            raise NotFoundError(
                f"there is no source {name!r}; {did_you_mean(name, known) if known else 'ingest one first'}"
            )
        published = filters.get("published")
        self._published = None if published is None else read_timespan(published, "--published").period
        self._where = [(key, _spelling(jsonable(value))) for key, value in key_values(filters.get("where"), "--where")]
        self.is_active = bool(self.sources or self._published or self._where)

    def allows(self, row: DocumentRow) -> bool:
        if self.sources and row.source not in self.sources:
            return False
        if self._published and not (row.date and period_of(row.date).overlaps(self._published)):
            return False
        metadata = json.loads(row.metadata) if self._where else {}
        return all(key in metadata and wanted in _spellings(metadata[key]) for key, wanted in self._where)


def _spelling(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _spellings(value: object) -> list[str]:
    """A list, such as of tags, matches each of its items."""
    return [_spelling(value), *(map(_spelling, value) if isinstance(value, list) else ())]
