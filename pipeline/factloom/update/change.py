"""A change to the ledger, as data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from factloom.core.records import Entry
from factloom.repository.rows import RowChange


@dataclass(frozen=True, kw_only=True)
class Change:
    """What an operation wants of the next commit. An operation with more to tell its caller adds fields to it.

    Attributes:
        action: The commit's name in the log.
        entries: The documents to put in the ledger, by id. None removes one.
        moves: The new id of each document that was renamed, by its old one.
        rows: Changes to the other tables of the ledger, such as decisions and sources.
        setup: The fields of `Setup` that the index is to remember from now on.
        counts: What the log says was added, changed, moved and removed.
        not_before: The earliest time that the commit may be dated.
        rederive: Whether to derive every view again, and not only what the change touches.
        recluster: Whether to find communities afresh.
        upgrades: Whether this is the migration from format 1, which keeps the reports and leaves no call due.
    """

    action: str
    entries: Mapping[str, Entry | None] = field(default_factory=dict)
    moves: Mapping[str, str] = field(default_factory=dict)
    rows: tuple[RowChange[Any], ...] = ()
    setup: Mapping[str, Any] = field(default_factory=dict)
    counts: Mapping[str, int] = field(default_factory=dict)
    not_before: str | None = None
    rederive: bool = False
    recluster: bool = False
    upgrades: bool = False
