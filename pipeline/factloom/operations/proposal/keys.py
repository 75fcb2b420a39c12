"""Which columns identify a row, and which give it a name."""

import re
from collections.abc import Collection, Iterator, Sequence

from factloom.operations.proposal.columns import Column, Profile, are_unique_together
from factloom.operations.proposal.naming import abbreviates, is_identifier, is_named_for, stem

_NAMES = ("name", "fullname", "displayname")
_TITLES = ("title", "label", "subject", "headline", "username")
_NAME_PAIRS = (
    ("firstname", "lastname"),
    ("givenname", "familyname"),
    ("firstname", "surname"),
    ("forename", "surname"),
)
_MOSTLY = 0.9
_LONGEST_NAME_WORDS = 10


def own_identifier(table: Profile) -> Column | None:
    """Return the column that is declared or named as the key, such as `id`, or `order_id` in a table of orders.

    A few repeated or empty cells are taken to be faults of their rows.
    """
    if table.declared_key:
        return None if table.declared_key[1:] else table.column(table.declared_key[0])
    tolerated = max(table.rows // 50, table.rows >= 10)
    named = [c for c in table.columns if _is_own(c, table) and table.rows - len(c.values) <= tolerated]
    return min(named, key=lambda column: (not column.is_unique, "id" not in column.words), default=None)


def identifiers(table: Profile) -> list[Column]:
    """Return the columns by which another table could refer to a row, with the likeliest first."""
    own = own_identifier(table)
    unique = [c for c in table.columns if c.is_unique and c is not own and _can_identify(c, table)]
    return [*filter(None, [own]), *sorted(unique, key=lambda column: not is_identifier(column.words))]


def composite_key(table: Profile, references: Collection[Column]) -> list[Column]:
    """Return columns that tell the rows apart together, trying references, codes and dates before the others."""

    def rank(column: Column) -> int:
        kinds = _is_own(column, table), column in references, is_identifier(column.words), column.type == "date"
        return [*kinds, column.is_whole_numbers, column.type != "number" and not column.is_prose, True].index(True)

    usable = sorted((column for column in table.columns if column.is_full and not column.is_encoded), key=rank)
    openings = (usable[:count] for count in range(1, len(usable) + 1))
    key = next(filter(are_unique_together, openings), usable or table.columns[:1])
    for column in reversed(key[1:]):
        if are_unique_together(rest := [other for other in key if other is not column]):
            key = rest
    return sorted(key, key=table.columns.index)


def name_columns(table: Profile, references: Collection[Column] = ()) -> list[Column]:
    """Return the column that names a row, or the two of a person's name, or none."""
    texts = [c for c in table.columns if c.type == "text" and c.filled >= _MOSTLY * table.rows and c not in references]
    return next(_name_choices(table, texts, references), [])


def has_personal_names(table: Profile) -> bool:
    return any(_spellings(table.columns).keys() >= set(pair) for pair in _NAME_PAIRS)


def _spellings(columns: Sequence[Column]) -> dict[str, Column]:
    """Index columns by their words in either order, since `name_first` is `first_name`."""
    return {"".join(words): column for column in reversed(columns) for words in (column.words[::-1], column.words)}


def _name_choices(table: Profile, texts: Sequence[Column], references: Collection[Column]) -> Iterator[list[Column]]:
    spelt = _spellings(texts)
    nouns = "".join(table.noun), table.noun[-1]
    yield from ([spelt[name]] for name in (*_NAMES, *(f"{noun}name" for noun in nouns)) if name in spelt)
    yield from ([spelt[first], spelt[last]] for first, last in _NAME_PAIRS if first in spelt and last in spelt)
    yield from ([spelt[name]] for name in (*_TITLES, *(f"{noun}title" for noun in nouns)) if name in spelt)
    # Beside `customer_id`, `customer_name` names the customer and not the row.
    others = {stem(column.words) for column in references}
    varied = [
        column
        for column in texts
        if len(column.values) >= _MOSTLY * table.rows
        and column.mean_words <= _LONGEST_NAME_WORDS
        and column.words[:-1] not in others
        and not column.is_code
    ]
    yield from ([c] for c in varied if c.words[-1:] == ("name",) or "".join(c.words) in nouns)
    # In any language, a table's name tends to come first or straight after its key.
    first = (c for c in table.columns[:2] if c in varied and c is not own_identifier(table))
    yield from ([c] for c in first if not any(value[0].islower() or re.search(r"[\d@]", value) for value in c.sample))


def _is_own(column: Column, table: Profile) -> bool:
    if not is_identifier(column.words):
        return is_named_for(column.words, table.noun) and column.mean_words < 2 and column.type in ("text", "number")
    rest = stem(column.words)
    is_short = len(rest) == 1 and (rest == table.noun[-1:] or abbreviates(rest[0], table.noun[-1]))
    is_bare = not rest and (column.words[-1] in ("id", "uuid", "guid", "pk") or column.is_unique)
    return (
        is_bare
        or is_named_for(column.words, table.noun)
        or (is_short and column.is_unique and column is table.columns[0])
    )


def _can_identify(column: Column, table: Profile) -> bool:
    if column.type == "number":
        return column is table.columns[0] and column.is_whole_numbers
    return column.type == "text" and not column.is_prose and not column.is_encoded
