"""Resolution inside one document: short forms, acronyms and stated aliases become one name form."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from factloom.core.ontology import Ontology
from factloom.core.records import (
    BY_MODEL,
    MAPPED,
    AliasRow,
    DocumentRow,
    FormRow,
    MentionRow,
    StatementRow,
    cover,
    digest,
    grouped,
    place_mark,
)
from factloom.graph.addresses import with_addresses
from factloom.graph.distinctions import Distinctions, Name
from factloom.graph.generic import is_definite, is_described, is_inflected, is_owned, is_proper, is_sentence, owner_of
from factloom.graph.profiles import profile_of
from factloom.text.encoding import one_line
from factloom.text.names import (
    has_personal_shape,
    initials,
    is_keyed,
    is_unspaced,
    keyed_name,
    keyed_parts,
    name_key,
    name_words,
    split_qualifier,
    without_honorific,
)

PERSON = "person"
ORGANIZATION = "organization"
QUALIFIER = "qualifier"
# The mark of a name such as "the board", which each document uses for a thing of its own.
GENERIC = "generic=yes"
# The mark of a name such as "my husband" that no speaker is known for. Only a verdict joins it to a namesake.
WRITERS_OWN = "writers_own=yes"
# Opens a qualifier that a write made up to keep namesakes apart, and that is no alias to show.
SET_APART = "apart:"
_SHORTEST_SAFE_ACRONYM = 3
_MOST_USES = 8
# "Lagos, Nigeria", "Henry IV of France", "Leiden University".
_APPOSED = re.compile(r"([A-Z][^,]*?)(?:, [A-Z]| [IVX]+\b| (?:University|College|Institute|Bank|Group)$)")


@dataclass(eq=False)
class _Thing:
    key: str
    kind: str
    qualifier: str
    sense: str = ""
    implied_kind: str = ""
    is_described: bool = False
    distinct_keys: set[str] = field(default_factory=set)
    names: list[tuple[str, str]] = field(default_factory=list)
    absorbed: list[tuple[str, str]] = field(default_factory=list)


def name_forms(
    document: DocumentRow,
    mentions: Sequence[MentionRow],
    statements: Sequence[StatementRow],
    ontology: Ontology,
    texts: Mapping[str, str] | None = None,
) -> list[FormRow]:
    """One form for each thing that a document names. `texts` holds its passages by id, if a name `is_owned`."""
    title, order = document.title, {id: at for at, id in enumerate(document.passages)}
    in_order = sorted(mentions, key=lambda mention: (order[mention.passage], mention.start))
    first_seen = {(m.full_name, m.type): at for at, m in reversed(list(enumerate(in_order)))}
    mentions_of = grouped(mentions, lambda mention: (mention.full_name, mention.type))
    names = mentions_of.keys() | {name for statement in statements for name in _names_in(statement)}
    is_by_model = document.extraction.startswith(BY_MODEL)
    told = Distinctions(mentions_of, map(_names_in, statements), ontology) if is_by_model else None
    keyed = grouped(sorted(name for name in names if is_keyed(name[0])), lambda name: name_key(name[0]))
    unkeyed = sorted(name for name in names if not is_keyed(name[0]))
    things = _things(unkeyed, statements, ontology, told) if unkeyed else []
    if not document.is_written and document.extraction != MAPPED:
        for thing in things if is_by_model else ():
            thing.is_described = all(is_described(text) for text, _ in thing.names)
        things = _fold_short_forms(things, mentions_of, first_seen, told)
    things += [_Thing(key, ontology.kind(keyed_parts(found[0][0])[0]), "", names=found) for key, found in keyed.items()]
    thing_of = {name: thing for thing in things for name in (*thing.names, *thing.absorbed)}

    neighbours: dict[_Thing, set[str]] = {thing: set() for thing in things}
    marks: dict[_Thing, set[str]] = {thing: set() for thing in things}
    passages: dict[_Thing, set[str]] = {thing: set() for thing in things}
    for statement in statements:
        ends = [thing_of[name] for name in _names_in(statement)]
        for thing in ends:
            neighbours[thing].update(other.key for other in ends if other is not thing)
            passages[thing].add(statement.passage)
        relation = ontology.canonical_relation(statement.relation, statement.value_type)[0]
        if statement.value_type and ontology.relation(relation).identifying:
            marks[ends[0]].add(f"{relation}={statement.object}")

    forms = []
    for thing in things:
        own = [mention for name in (*thing.names, *thing.absorbed) for mention in mentions_of.get(name, ())]
        if is_keyed(thing.key):
            forms.append(_keyed_form(document, thing, own, neighbours[thing], marks[thing], passages[thing]))
            continue
        spellings = [text for text, _ in (*thing.names, *thing.absorbed)]
        spellings += [one_line(m.name) for m in own if m.name and not (is_by_model and is_sentence(m.name))]
        qualifier = thing.qualifier
        if title and name_key(title) == thing.key and not qualifier and (qualifier := _qualifier(title)):
            spellings.append(one_line(title))
        if qualifier:
            marks[thing].add(f"{QUALIFIER}={qualifier}")
        profile = max((mention.profile for mention in own), default="")
        if ref := (not document.mapping and profile_of(profile).ref) or "":
            marks[thing].add(f"ref={place_mark(ref)}")
        known = ontology.known_name(thing.key, thing.kind)
        name = known[0] if known and not thing.qualifier else _display_name(thing, mentions_of)
        if is_by_model and is_owned(name):
            if owner := owner_of(own, in_order, texts or {}):
                marks[thing].add(f"owner={owner}")
            elif not document.is_note:
                marks[thing].add(WRITERS_OWN)
        elif is_by_model and is_definite(name) and thing.kind in (PERSON, ORGANIZATION):
            marks[thing].add(GENERIC)
        alias_keys, short_keys, weak_keys = _other_keys(thing, spellings, is_by_model)
        alias_keys.update(_ref_keys(document, profile))
        forms.append(
            FormRow(
                id=digest(document.id, thing.key, thing.kind, thing.qualifier + thing.sense, length=20),
                key=thing.key,
                filed_under=thing.key,
                document=document.id,
                name=name,
                type=thing.kind or commonest(ontology.canonical_type(type) for _, type in thing.names),
                kind=thing.kind,
                description=max(
                    (mention.description for mention in own), key=lambda text: (len(text), text), default=""
                ),
                aliases=tuple(sorted({text for text in spellings if f"({SET_APART}" not in text} - {name})),
                covers=tuple(sorted(cover(*name) for name in (*thing.names, *thing.absorbed))),
                marks=tuple(sorted(marks[thing])),
                alias_keys=tuple(sorted(alias_keys)),
                short_keys=tuple(sorted(short_keys)),
                neighbours=tuple(sorted(neighbours[thing])),
                passages=tuple(sorted(passages[thing] | {mention.passage for mention in own})),
                mentions=len(own),
                anchor=max((mention.anchor for mention in own), default=""),
                ref=ref,
                profile=profile,
                distinct_keys=tuple(sorted(thing.distinct_keys | weak_keys)),
                sense=thing.sense,
            )
        )
    return with_addresses(forms, document, mentions, statements)


def _keyed_form(
    document: DocumentRow,
    thing: _Thing,
    mentions: Sequence[MentionRow],
    neighbours: set[str],
    marks: set[str],
    passages: set[str],
) -> FormRow:
    """A thing with a key is filed under that. Its names are aliases, by which prose finds it."""
    type, key = keyed_parts(thing.names[0][0])
    profile = max((mention.profile for mention in mentions), default="")
    # A cell that holds the key, or a part of it, is no name.
    spellings = sorted({one_line(mention.name) for mention in mentions if mention.name not in key})
    placeholder = [one_line(f"{type} {key}")] if document.mapping else []
    name = profile_of(profile).name or next(iter([*placeholder, *spellings]), type)
    alias_keys, short_keys, _ = _other_keys(_Thing(name_key(name), thing.kind, ""), spellings, False)
    # A row's prose may call its subject "the firm" or "Nancy", which says nothing outside that row.
    if document.mapping and document.extraction != MAPPED:
        given = {name_key(mention.name) for mention in mentions if mention.profile}
        alias_keys, spellings = alias_keys & given, [text for text in spellings if name_key(text) in given]
    is_lone_name = not profile and not placeholder and thing.kind == PERSON and " " not in name
    alias_keys.update(map(name_key, [] if is_lone_name else [name, *placeholder]), _ref_keys(document, profile))
    return FormRow(
        id=digest(document.id, thing.key, length=20),
        key=thing.key,
        filed_under=thing.key,
        document=document.id,
        name=name,
        type=type,
        kind=thing.kind,
        description=max((mention.description for mention in mentions), key=lambda text: (len(text), text), default=""),
        aliases=tuple(sorted(set(spellings) - {name})),
        covers=tuple(sorted(cover(*name) for name in thing.names)),
        marks=tuple(sorted({*marks, f"key={thing.key}"})),
        alias_keys=tuple(sorted(alias_keys)),
        short_keys=tuple(sorted(short_keys - alias_keys if profile else ())),
        neighbours=tuple(sorted(neighbours)),
        passages=tuple(sorted(passages | {mention.passage for mention in mentions})),
        mentions=len(mentions),
        profile=profile,
    )


def ref_key(ref: str) -> str:
    """The alias key by which a mapped entity is found from its URI."""
    return name_key(keyed_name("", ref))


def _ref_keys(document: DocumentRow, profile: str) -> list[str]:
    return [ref_key(ref)] if document.mapping and (ref := profile_of(profile).ref) else []


def aliases_of(form: FormRow) -> list[AliasRow]:
    return [
        *(AliasRow(key, form.id, form.key, True, ()) for key in form.alias_keys),
        *(AliasRow(key, form.id, form.key, False, form.neighbours) for key in form.short_keys),
    ]


def is_vague(form: FormRow) -> bool:
    """Whether its name alone is too little to join it to a namesake, as with "Keith" or "the board"."""
    return GENERIC in form.marks or WRITERS_OWN in form.marks or (form.kind == PERSON and " " not in form.key)


def commonest(values: Iterable[str]) -> str:
    counts = Counter(value for value in values if value)
    return min(counts, key=lambda value: (-counts[value], value), default="")


def numerals(key: str) -> list[str]:
    """The words of a name key that number it: names that differ in them are different things."""
    return [word for word in key.split() if any(map(str.isdigit, word)) or word in ("ii", "iii", "iv", "jr", "sr")]


def _names_in(statement: StatementRow) -> list[tuple[str, str]]:
    subject = statement.subject, statement.subject_type
    return [subject] if statement.value_type else [subject, (statement.object, statement.object_type)]


def _qualifier(name: str) -> str:
    """A parenthesis in capitals is an acronym, which tells nothing apart."""
    qualifier = split_qualifier(name)[1]
    return "" if qualifier.isupper() else one_line(qualifier).casefold()


def _things(
    names: Sequence[Name], statements: Sequence[StatementRow], ontology: Ontology, told: Distinctions | None
) -> list[_Thing]:
    """Names with one key are one thing, unless a type, a qualifier or a model tells them apart."""
    things: list[_Thing] = []
    qualifiers = {name: _qualifier(name[0]) for name in names}
    implied = {}
    for statement in statements:
        ends = _names_in(statement)
        if any(is_keyed(text) for text, _ in ends):
            continue
        # "Mr Moyo married Ms Moyo": what the key leaves out is all that tells these two apart.
        extras = [" ".join(word for word in name_words(text) if word not in name_key(text).split()) for text, _ in ends]
        are_namesakes = len(set(extras) - {"", "the"}) == 2 and name_key(ends[0][0]) == name_key(ends[1][0])
        if are_namesakes and not (told and told.senses(ends)):
            qualifiers.update(zip(ends, extras, strict=True))
        between = ontology.relation(statement.relation).between
        if between and len(ends) == 2:
            implied[ends[1]] = between[1] or ""
    usual = {name: (None if _qualifier(name[0]) else ontology.known_name(*name)) or name for name in names}
    for key, namesakes in grouped(names, lambda name: name_key(usual[name][0])).items():
        if len(namesakes) == 1:
            kind = ontology.kind(usual[name := namesakes[0]][1])
            things.append(_Thing(key, kind, qualifiers[name], implied_kind=implied.get(name, ""), names=namesakes))
            continue
        block: list[_Thing] = []
        senses = told.senses([name for name in namesakes if not qualifiers[name]]) if told else {}
        traits_of = {n: (ontology.kind(usual[n][1]), qualifiers[n], senses.get(n, "")) for n in namesakes}
        by_traits = grouped(namesakes, traits_of.__getitem__)
        for traits in sorted(by_traits, key=lambda traits: (*(not trait for trait in traits), traits)):
            kind, qualifier, sense = traits
            fits = [
                t for t in block if kind in ("", t.kind) and qualifier in ("", t.qualifier) and sense in ("", t.sense)
            ]
            if len(fits) != 1:
                block.append(_Thing(key, kind, qualifier, sense))
            (fits[0] if len(fits) == 1 else block[-1]).names.extend(by_traits[traits])
        for thing in block:
            thing.implied_kind = next(filter(None, map(implied.get, thing.names)), "")
        things += block
    return things


def _fold_short_forms(
    things: list[_Thing],
    mentions_of: dict[tuple[str, str], list[MentionRow]],
    first_seen: dict[tuple[str, str], int],
    told: Distinctions | None,
) -> list[_Thing]:
    """Give each name to the one longer name that it can stand for, if there is just one.

    `told` is given where a model read the document. Only then is the shape of an untyped name a guide, since the
    rule extractor has already gone by that, with the text at hand.
    """
    stands_for: dict[str, list[tuple[_Thing, str]]] = {}
    for thing in things:
        own = (mention for name in thing.names for mention in mentions_of.get(name, ()))
        stated = {name_key(m.name) for m in own if not (told and is_inflected(name_key(m.name), [thing.key]))}
        ways = {
            "stated": stated,
            "acronym": initials(thing.key),
            "part": _parts(thing),
            "guess": _likely_parts(thing) if told else set(),
        }
        for way, keys in ways.items():
            for key in keys - {thing.key}:
                stands_for.setdefault(key, []).append((thing, way))

    def fits(short: _Thing, long: _Thing, way: str) -> bool:
        if short.qualifier or (short.kind and long.kind and short.kind != long.kind):
            return False
        if told and told.are_two(short.names, long.names, is_alias=way == "stated"):
            long.distinct_keys.add(short.key)
            return False
        if way != "stated" and long.kind == PERSON and short.implied_kind not in ("", PERSON):
            return False
        if way == "acronym":
            return long.kind != PERSON and all(text.removeprefix("the ").isupper() for text, _ in short.names)
        long_at, short_at = (min(first_seen.get(name, -1) for name in thing.names) for thing in (long, short))
        if way == "guess":
            return short.kind in ("", PERSON) and all(text[0].isupper() for text, _ in short.names)
        if way == "part":
            # A firm's short name follows its full one. One that comes first, or far more often, is another firm.
            long_uses, short_uses = (sum(len(mentions_of.get(name, ())) for name in t.names) for t in (long, short))
            is_short_for = long.kind == short.kind and long_at < short_at and short_uses <= _MOST_USES * long_uses
            # A model gives a firm's short name as an alias, so one that it lists by itself may be another firm.
            if told and long.kind != PERSON and short.kind:
                if told.are_listed_together(short.names, long.names):
                    long.distinct_keys.add(short.key)
                return False
            return long.kind == PERSON or is_short_for
        return _may_be_alias(short.key, long.key)

    home: dict[_Thing, _Thing] = {}

    def final(thing: _Thing) -> _Thing:
        return final(home[thing]) if thing in home else thing

    for short in sorted(things, key=lambda thing: (len(thing.key), thing.key, thing.kind)):
        longer = {final(long) for long, way in stands_for.get(short.key, ()) if fits(short, long, way)} - {short}
        if len(longer) == 1:
            home[short] = long = longer.pop()
            long.absorbed += [*short.names, *short.absorbed]
    return [thing for thing in things if thing not in home]


def _parts(thing: _Thing) -> set[str]:
    """A person may go by a given name or a surname, and an organization by its first word."""
    words = thing.key.split()
    if len(words) < 2 or thing.is_described or numerals(thing.key) or words[0] in ("mrs", "miss"):
        return set()
    # The words of such a key are syllables, and one or two of them are no short form of the name.
    if is_unspaced(words[0]):
        return set()
    if thing.kind == PERSON:
        return {words[0], words[-1], f"{words[0]} {words[-1]}"} - {thing.key}
    return {words[0]} if thing.kind == ORGANIZATION and "of" not in words else set()


def _likely_parts(thing: _Thing) -> set[str]:
    """What a name with no type would be shortened to: a person's either end, or what stands before its apposition."""
    if thing.kind:
        return set()
    name = without_honorific(thing.names[0][0])
    words = name.split()
    if stem := _APPOSED.match(name):
        return {name_key(stem[1])}
    if numerals(thing.key) or not has_personal_shape(words):
        return set()
    return set(map(name_key, (words[0], words[-1], f"{words[0]} {words[-1]}", " ".join(words[1:]))))


def _may_be_alias(key: str, other: str) -> bool:
    return not (numerals(key) and numerals(other) and numerals(key) != numerals(other))


def _display_name(thing: _Thing, mentions_of: dict[tuple[str, str], list[MentionRow]]) -> str:
    text = min(thing.names, key=lambda name: (name[0].isupper(), -len(mentions_of.get(name, ())), name))[0]
    return without_honorific(one_line(split_qualifier(text)[0]))


def _other_keys(thing: _Thing, spellings: Sequence[str], is_by_model: bool) -> tuple[set[str], set[str], set[str]]:
    """Its alias keys, which name it anywhere, its short keys, which could as well name another, and the weak ones.

    A weak key is a short key from a common noun or an inflected form. It is a reason to ask the model, and no more.
    """
    words = set(thing.key.split())
    alias_keys: set[str] = set()
    short_keys = _parts(thing)
    if thing.kind != PERSON and not (thing.is_described and "s" in words):
        short_keys |= {key for key in initials(thing.key) if len(key) >= _SHORTEST_SAFE_ACRONYM}
    weak_keys: set[str] = set()
    keys = set(map(name_key, spellings)) if is_by_model else set()
    for spelling in set(spellings):
        key = name_key(spelling)
        if key == thing.key or not _may_be_alias(key, thing.key):
            continue
        if is_by_model:
            # "The board" or "my husband" says nothing outside its document, so it is no key at all.
            if is_definite(spelling) or is_owned(spelling):
                continue
            bases = [thing.key, *(other for other in keys if len(other) < len(key))]
            if is_inflected(key, bases) or not is_proper(spelling, thing.is_described):
                weak_keys.add(key)
                continue
        is_short = (
            set(key.split()) <= words
            or len(key) < _SHORTEST_SAFE_ACRONYM
            or (thing.kind == PERSON and " " not in key)
            or spelling.islower()
            or (spelling.lower().startswith("the ") and " " not in key)
        )
        (short_keys if is_short else alias_keys).add(key)
    return alias_keys, (short_keys | weak_keys) - alias_keys, weak_keys - short_keys - alias_keys
