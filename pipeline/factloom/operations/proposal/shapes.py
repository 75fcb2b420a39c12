"""Decide what each table's rows become: entities with a key and a name, or facts between two other tables' rows."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from factloom.operations.proposal.columns import Column, Profile, are_unique_together
from factloom.operations.proposal.joins import Join, composite_joins, find_joins
from factloom.operations.proposal.keys import composite_key, identifiers, name_columns, own_identifier
from factloom.operations.proposal.naming import Words, abbreviates, ends_in_preposition, is_identifier, singular, stem

_PERIODS = [("from", "to"), ("from", "until"), ("since", "until"), ("start", "end"), ("started", "ended")]
_DATE_WORDS = {"date", "valid", "at", "on", "time"}


@dataclass(eq=False)
class Shape:
    """What a table's rows become.

    Attributes:
        type: The type of its entities, which no other table's have.
        is_link: Whether each row is only a fact between the ends of its two joins.
        unwritten: The joins that are to neither a key nor a name, or would make an ingest skip many rows.
    """

    table: Profile
    type: str
    key: list[Column]
    name: list[Column]
    joins: list[Join]
    is_link: bool = False
    unwritten: list[Join] = field(default_factory=list)

    @property
    def references(self) -> list[Column]:
        return _references(self.joins)

    @property
    def prose(self) -> Column | None:
        columns = (c for c in self.table.columns if c.is_prose and c not in (*self.key, *self.name, *self.references))
        return max(columns, key=lambda column: column.mean_words * column.filled, default=None)

    @property
    def period(self) -> dict[str, Column]:
        """The columns that say from when and until when a link holds."""
        dates = {
            " ".join(word for word in column.words if word not in _DATE_WORDS): column
            for column in self.table.columns
            if column.type == "date"
        }
        start, end = next((pair for pair in _PERIODS if dates.keys() >= set(pair)), None) or next(
            (pair for pair in _PERIODS if pair[0] in dates), ("?", "?")
        )
        return {bound: dates[word] for bound, word in (("valid_from", start), ("valid_to", end)) if word in dates}


def shapes_of(tables: Sequence[Profile]) -> dict[Profile, Shape]:
    joins = find_joins(tables)
    inbound = {table: [j for found in joins.values() for j in found if j.target is table] for table in tables}
    names = {table: name_columns(table, _references(joins[table])) for table in tables}
    keys = {table: _key(table, names[table], joins[table], inbound[table]) for table in tables}
    for table in tables:
        for join in composite_joins(table, keys):
            joins[table].append(join)
            inbound[join.target].append(join)

    shapes = {}
    for table, type in _types(tables).items():
        shape = shapes[table] = Shape(table, type, keys[table], names[table], [])
        for join in joins[table]:
            can_be_written = list(join.to) in (keys[join.target], names[join.target]) and not join.is_partial
            (shape.joins if can_be_written else shape.unwritten).append(join)
        shape.is_link = not inbound[table] and _is_link(shape)
        if shape.is_link and shape.joins[1].target.noun == singular(table.words[: len(shape.joins[1].target.noun)]):
            shape.joins.sort(key=lambda join: join.target.noun != singular(table.words[: len(join.target.noun)]))
    return shapes


def role_of(join: Join) -> Words:
    """Return what the other end of a join is to a row, such as its manager or its customer."""
    words, noun = stem(join.columns[0].words), join.target.noun
    if join.columns[1:] or not words or words == stem(join.to[0].words) or "".join(words) == f"{''.join(noun)}id":
        return noun
    return noun if len(words) == 1 and abbreviates(words[0], noun[-1]) else words


def relation_of(join: Join) -> str:
    role = role_of(join)
    return "_".join(role if ends_in_preposition(role) else ("has", *role)).upper()


def link_relation(shape: Shape) -> str:
    """A table such as `film_actor` or `order_details` is named for an end, and one such as `follows` for its facts."""
    first, second = shape.joins
    words = shape.table.words
    ends = {word for join in shape.joins for word in join.target.noun}
    names_an_end = any(singular((word,))[0] in ends or any(abbreviates(word, end) for end in ends) for word in words)
    if not names_an_end:
        return "_".join(words).upper()
    return (
        relation_of(second) if first.target is not second.target else "_".join(("has", *singular(words[-1:]))).upper()
    )


def _key(table: Profile, name: list[Column], joins: Sequence[Join], inbound: Sequence[Join]) -> list[Column]:
    """Other tables can refer to a row by its key or by its name, so the key is the column that they use."""
    references = _references(joins)
    if used := Counter(join.to[0] for join in inbound if list(join.to) != name):
        own = own_identifier(table)
        return [own if own and own in used else used.most_common(1)[0][0]]
    if table.declared_key:
        return list(filter(None, map(table.column, table.declared_key)))
    if own := own_identifier(table):
        return [own]
    unique = [column for column in identifiers(table) if column not in references]
    if codes := [
        column for column in unique if column is table.columns[0] or (is_identifier(column.words) and not references)
    ]:
        return codes[:1]
    if references[1:] and are_unique_together(references):
        return references
    return name if name and are_unique_together(name) else composite_key(table, references)


def _is_link(shape: Shape) -> bool:
    """Two references must tell the rows apart. A table with an id of its own must show that it only links them."""
    references = shape.references
    if len(shape.joins) != 2 or shape.unwritten or shape.prose or not all(column.is_full for column in references):
        return False
    if set(shape.key) == {*references, *filter(None, [shape.period.get("valid_from")])} or set(shape.key) == set(
        references
    ):
        return True
    nouns = {join.target.noun[-1] for join in shape.joins}
    named = nouns & {singular((word,))[0] for word in shape.table.words}
    others = [column for column in shape.table.columns if column not in (*shape.key, *references)]
    only_links = len(named) == 2 or (not others and (bool(named) or len(nouns) == 1))
    return only_links and not shape.name and are_unique_together(references)


def _types(tables: Sequence[Profile]) -> Mapping[Profile, str]:
    """Rows of one type with one key are one entity, so two tables with the same name must not share a type."""
    seen: Counter[str] = Counter()
    types = {}
    for table in tables:
        type = "".join(map(str.capitalize, table.noun))
        seen[type] += 1
        types[table] = f"{type}{seen[type]}" if seen[type] > 1 else type
    return types


def _references(joins: Sequence[Join]) -> list[Column]:
    return list(dict.fromkeys(column for join in joins for column in join.columns))
