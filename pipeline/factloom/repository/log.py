"""The log of commits."""

import getpass
import json
from collections.abc import Mapping
from contextlib import suppress

from factloom.core.periods import later, now, period_of
from factloom.core.records import CommitRow, commit_id
from factloom.repository.tables import Draft, Repository
from factloom.results import Usage

PURGE = "purge"


def next_time(head: Repository, not_before: str | None = None) -> str:
    """The time of the next commit. Recorded time must rise even when the clock steps back."""
    earlier = [row.time for row in head.commits.find(id=[commit_id(head.commit)])]
    return max([now(), *map(later, earlier), *([not_before] if not_before else [])], key=period_of)


def log_commit(
    draft: Draft, action: str, counts: Mapping[str, int], usage: Usage, not_before: str | None = None
) -> None:
    actor = "unknown"
    with suppress(OSError, KeyError):
        actor = getpass.getuser()
    counted = json.dumps({name: count for name, count in counts.items() if count})
    time = next_time(draft.base, not_before)
    draft.commits.replace(
        [], [CommitRow(commit_id(draft.commit), time, action, actor, counted, usage.model_dump_json())]
    )
