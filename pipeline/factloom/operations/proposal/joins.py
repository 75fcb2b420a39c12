"""Which columns refer to the rows of a table.

Small whole numbers match any table that counts its rows from 1, so for them the column's name must point at the table
too. Other values can show a join by themselves.
"""

import operator
from collections.abc import Iterator, Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

from factloom.operations.proposal.columns import Column, Profile
from factloom.operations.proposal.keys import has_personal_names, identifiers, name_columns, own_identifier
from factloom.operations.proposal.naming import abbreviates, ends_in_preposition, is_identifier, is_named_for, stem

_HIERARCHY = {"parent", "manager", "mgr", "boss", "supervisor", "mentor", "previous", "predecessor", "successor"}
_ROLES = {"owner", "author", "creator", "assignee", "reporter", "reviewer", "approver", "sender", "recipient", "by"}
_ROLES |= {"manager", "mgr", "supervisor", "lead", "head", "rep", "representative", "follower", "followee", "friend"}
_STAFF = {"user", "employee", "staff", "person", "member", "agent"}
_FEWEST_VALUES = 3
_COINCIDENCE = 1e-4
_FAULTY_SHARE = 0.05


class Reason(IntEnum):
    """Why a column is taken to refer to a table, from the weakest reason to the strongest."""

    ROLE = 1
    ROLE_OF_STAFF = 2
    HIERARCHY = 3
    VALUES = 4
    PART_OF_NAME = 5
    NAME = 6
    DECLARED = 7


# The share of a column's distinct values that the other table must have. The rest are references to no row.
_SHARE_NEEDED = {Reason.DECLARED: 0, Reason.NAME: 0.5, Reason.PART_OF_NAME: 0.8, Reason.VALUES: 0.9}


class Join(NamedTuple):
    """Some `columns` of a table hold the values that `target` has in the columns `to`."""

    columns: tuple[Column, ...]
    target: Profile
    to: tuple[Column, ...]
    reason: Reason

    @property
    def unmatched(self) -> list[str]:
        """The value of each row that matches no row of the target."""
        known = set(zip(*(column.cells for column in self.to), strict=True))
        given = zip(*(column.cells for column in self.columns), strict=True)
        return [", ".join(cells) for cells in given if all(cells) and cells not in known]

    @property
    def is_partial(self) -> bool:
        """Whether so many rows match nothing that the target must be incomplete, and the rows not faulty."""
        unmatched = self.unmatched
        return len(set(unmatched)) > _FEWEST_VALUES and len(unmatched) > _FAULTY_SHARE * len(self.columns[0].cells)


def find_joins(tables: Sequence[Profile]) -> dict[Profile, list[Join]]:
    """Return each table's joins of one column. A column that fits two tables equally well joins neither."""
    targets = {table: [c for c in identifiers(table) if not _is_foreign(c, table, tables)] for table in tables}
    joins: dict[Profile, list[Join]] = {table: [] for table in tables}
    for table in tables:
        own = own_identifier(table)
        for column in table.columns:
            ranked = sorted(_candidates(table, column, own, targets), key=lambda found: found[0], reverse=True)
            rivals = {join.target for rank, join in ranked if rank == ranked[0][0]}
            if len(rivals) == 1:
                joins[table].append(ranked[0][1])
        joins[table] = [join for join in joins[table] if not any(_repeats(join, other) for other in joins[table])]
    return joins


def composite_joins(table: Profile, keys: Mapping[Profile, Sequence[Column]]) -> Iterator[Join]:
    """Find the tables whose key of several columns this table repeats, as declared or under the same names."""
    for target, key in keys.items():
        if target is table or len(key) < 2:
            continue
        declared = {to: name for name, (label, to) in table.declared_references.items() if label in target.labels}
        columns = tuple(filter(None, (table.column(declared.get(part.name, part.name)) for part in key)))
        if len(columns) == len(key) and (declared or (set(columns) != set(keys[table]) and key[0].is_code)):
            join = Join(columns, target, tuple(key), Reason.DECLARED if declared else Reason.NAME)
            if declared or not join.unmatched:
                yield join


def _candidates(
    table: Profile, column: Column, own: Column | None, targets: Mapping[Profile, list[Column]]
) -> Iterator[tuple[tuple[Reason, float], Join]]:
    if not column.values or column.type in ("date", "boolean"):
        return
    declared = table.declared_references.get(column.name)
    for target, choices in targets.items():
        key = own_identifier(target) or target.columns[0]
        for to in choices:
            is_key = to is key
            if to is column:
                continue
            if declared:
                is_meant = declared[0].lower() in map(str.lower, target.labels) and to is target.column(declared[1])
                reason = Reason.DECLARED if is_meant else None
            else:
                # A table's own key refers to another table only where its database says so.
                reason = None if column is own else _reason(table, column, target, to, is_key=is_key)
            # A name that matches no row would not be reported, but would make a new entity.
            needed = _SHARE_NEEDED.get(reason, 1) if reason and (is_key or to.is_code or declared) else 1
            if reason and (share := _share(column, to)) >= needed:
                yield (reason, share), Join((column,), target, (to,), reason)


def _reason(table: Profile, column: Column, target: Profile, to: Column, *, is_key: bool) -> Reason | None:
    if (to.is_whole_numbers and not is_key) or not any(value in to.values for value in column.sample):
        return None
    if target is table and 2 * sum(map(operator.eq, column.cells, to.cells)) > table.rows:
        return None
    has_its_name = column.words == to.words and _is_specific(to) and not column.is_unique
    if has_its_name or is_named_for(column.words, target.noun):
        return Reason.NAME
    if (_is_reference(column) or not to.is_whole_numbers) and _points_at(column, target, to):
        return Reason.PART_OF_NAME
    # Two lists of the same things do not refer to each other, and neither do two tables that both have a city.
    is_alike = column.is_unique and (column.words == to.words or [column] == name_columns(table))
    is_handle = is_key or is_identifier(to.words) or "@" in to.sample[0] or [to] == name_columns(target)
    if is_handle and not is_alike and _are_telling(column, to):
        return Reason.VALUES
    return _role(table, column, target, to) if is_key else None


def _role(table: Profile, column: Column, target: Profile, key: Column) -> Reason | None:
    """A name such as `parent_id` or `created_by` has no table in it, but says what kind of table it means."""
    words = stem(column.words)
    if not words or not (_is_reference(column) or len(words) == 1):
        return None
    if target is not table:
        is_role = words[-1] in _ROLES and _holds_people(target)
        return (Reason.ROLE_OF_STAFF if target.noun[-1] in _STAFF else Reason.ROLE) if is_role else None
    points_up = words[-1] in _HIERARCHY or (ends_in_preposition(words) and words[-1] in ("to", "of"))
    is_among_people = words[-1] == "by" and table.noun[-1] in _STAFF
    return Reason.HIERARCHY if (points_up or is_among_people) and _is_forest(column, key) else None


def _is_reference(column: Column) -> bool:
    return is_identifier(column.words) or ends_in_preposition(column.words)


def _repeats(join: Join, other: Join) -> bool:
    """Tell whether a column only copies a cell of the row that another join leads to, as a customer's name may."""
    if join.target is not other.target or join.to == other.to or join.reason == Reason.DECLARED:
        return False
    key = own_identifier(join.target)
    if (join.to[0] is key, join.reason) >= (other.to[0] is key, other.reason):
        return False
    copied = dict(zip(other.to[0].cells, join.to[0].cells, strict=True))
    pairs = zip(other.columns[0].cells, join.columns[0].cells, strict=True)
    return 2 * sum(copied.get(key) == cell for key, cell in pairs) > join.columns[0].filled


def _is_specific(key: Column) -> bool:
    """Tell whether a key's name, such as `emp_no` or `sku`, says more than `id` or `code` does."""
    return bool(stem(key.words)) and (is_identifier(key.words) or (key.is_code and not key.is_whole_numbers))


def _is_foreign(column: Column, table: Profile, tables: Sequence[Profile]) -> bool:
    """Tell whether a column is named for another table, so that its being unique here means little."""
    is_named = any(is_named_for(column.words, other.noun) for other in tables if other.noun != table.noun)
    return column is not own_identifier(table) and (is_named or column.name in table.declared_references)


def _points_at(column: Column, target: Profile, to: Column) -> bool:
    """Tell whether a name such as `billing_address_id`, `dept_no` or `from_sku` has the table or its key in it."""
    words = stem(column.words)
    if ends_in_preposition(words) or (words[1:] and words[-1:] == to.words[-1:] == ("name",)):
        words = words[:-1]
    if not words:
        return False
    has_key = _is_specific(to) and column.words != to.words and column.words[-len(to.words) :] == to.words
    return has_key or words[-1] == target.noun[-1] or abbreviates(words[-1], target.noun[-1])


def _are_telling(column: Column, to: Column) -> bool:
    """Tell whether values like these would hardly be found in the other column by chance."""
    if len(column.values) < (2 if column.is_code else _FEWEST_VALUES):
        return False
    if not to.is_whole_numbers:
        return any(len(value) > 1 for value in column.sample)
    numbers = [int(value) for value in to.values]
    low, high = min(numbers), max(numbers)
    if low < 1_000:
        return False
    # Round amounts and years are sparse too, so only a column that is named as a reference may match a dense range.
    is_sparse = (len(numbers) / (high - low + 1)) ** min(len(column.values), 100) < _COINCIDENCE
    return is_sparse or (_is_reference(column) and low >= 10_000 and high < 2 * low)


def _share(column: Column, to: Column) -> float:
    return sum(value in to.values for value in column.values) / len(column.values)


def _holds_people(table: Profile) -> bool:
    return table.noun[-1] in _STAFF or has_personal_names(table)


def _is_forest(column: Column, key: Column) -> bool:
    """Tell whether following the column from any row ends at one that points nowhere, or at itself."""
    parents = {row: parent for row, parent in zip(key.cells, column.cells, strict=True) if parent not in ("", row)}
    while parents:
        row, path = next(iter(parents)), set()
        while row in parents:
            path.add(row)
            row = parents.pop(row)
        if row in path:
            return False
    return True
