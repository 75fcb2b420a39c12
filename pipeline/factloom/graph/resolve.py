"""Resolution across documents: which name forms are one entity.

The result depends on the set of forms alone. Forms under different keys affect each other only through
`is_linked` aliases, so an update may resolve any set of keys that those links do not leave.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import NamedTuple

from factloom.core.caches import shared_cache
from factloom.core.records import AliasRow, DecisionRow, EntityRow, FormRow, OverflowRow, age_order, grouped, mint_id
from factloom.graph.addresses import FILE
from factloom.graph.decisions import APART, MERGE, Anchored
from factloom.graph.distinctions import by_sense
from factloom.graph.forms import GENERIC, PERSON, QUALIFIER, WRITERS_OWN, aliases_of, commonest, numerals
from factloom.graph.profiles import patched, profile_of
from factloom.graph.sampling import overflow_of
from factloom.text.names import is_keyed, name_key, snake_case
from factloom.text.terms import terms

# Untyped forms join a type that has this share of the typed ones: the rest are most likely mistyped.
_DOMINANT_SHARE = 0.75
_WIDELY_NAMED = 8
_NUMERAL = re.compile(r"\d+(?:\.\d+)*[^\W\d]*|\b[^\W\d]+\b")

# How many forms a form stands for, by its id, where that is more than one.
Weights = Mapping[str, float]


class _Traits(NamedTuple):
    kind: str
    marks: frozenset[str]

    def conflicts_with(self, other: "_Traits") -> bool:
        if self.kind and other.kind and self.kind != other.kind:
            return True
        if not self.marks or not other.marks:
            return False
        theirs = _by_topic(other.marks)
        return any(
            topic in theirs and not any(_agree(value, their) for value in values for their in theirs[topic])
            for topic, values in _by_topic(self.marks).items()
        )

    def joined(self, other: "_Traits") -> "_Traits":
        return _Traits(self.kind or other.kind, self.marks | other.marks)

    @property
    def is_qualified(self) -> bool:
        return any(mark.startswith(f"{QUALIFIER}=") for mark in self.marks)

    @property
    def is_generic(self) -> bool:
        return GENERIC in self.marks or WRITERS_OWN in self.marks


@dataclass(eq=False)
class _Group:
    traits: _Traits
    forms: list[FormRow] = field(default_factory=list)
    merged_into: "_Group | None" = None
    absorbed: list["_Group"] = field(default_factory=list)

    @property
    def root(self) -> "_Group":
        group = self
        while group.merged_into:
            group = group.merged_into
        return group

    def absorb(self, other: "_Group") -> None:
        self.traits = self.traits.joined(other.traits)
        other.merged_into = self
        self.absorbed += [other, *other.absorbed]

    def all_forms(self) -> Iterator[FormRow]:
        return (form for group in (self, *self.absorbed) for form in group.forms)

    def is_told_from(self, other: "_Group") -> bool:
        """Whether a document rules out a name of the other for this, as a fact between the two does."""
        keys = {form.key for form in other.all_forms()} - {form.key for form in self.all_forms()}
        return any(not keys.isdisjoint((*form.distinct_keys, *form.neighbours)) for form in self.all_forms())


def is_linked(alias: AliasRow, neighbours_of_key: Collection[str]) -> bool:
    return alias.is_alias or any(neighbour in neighbours_of_key for neighbour in alias.neighbours)


def resolve(forms: Iterable[FormRow], verdicts: Iterable[DecisionRow], weights: Weights) -> list[list[FormRow]]:
    ordered = sorted(forms, key=lambda form: (form.key, form.id))
    groups = [
        group for block in grouped(ordered, lambda form: form.key).values() for group in _with_anchored(block, weights)
    ]
    _follow_refs(groups)
    _follow_aliases(groups)
    _follow_verdicts(groups, verdicts)
    merged = grouped(groups, lambda group: group.root).values()
    return [[form for group in parts for form in group.forms] for parts in merged]


def _with_anchored(block: Sequence[FormRow], weights: Weights) -> list[_Group]:
    """A form with an anchor goes where the form in that place goes. Those whose place is gone stay together."""
    if len(block) == 1:
        return [_Group(_traits(block[0]), list(block))]
    if is_keyed(block[0].key):
        return [_Group(reduce(_Traits.joined, map(_traits, block)), list(block))]
    if not any(form.anchor for form in block):
        return [group for forms in by_sense(block) for group in _namesakes(forms, weights)]
    places = grouped(block, lambda form: form.place)
    orphans: dict[str, FormRow] = {}
    guide: dict[str, FormRow] = {}

    def leader(form: FormRow) -> FormRow:
        while form.id in guide:
            form = guide[form.id]
        return form

    for form in (form for form in block if form.anchor):
        there = places.get(form.anchor) or [orphans.setdefault(form.anchor, form)]
        best = min(there, key=lambda other: (bool(other.anchor), other.kind != form.kind, _is_other_sense(other, form)))
        if (found := leader(best)) is not form:
            guide[form.id] = found
    leaders = [form for form in block if form.id not in guide]
    groups = [group for forms in by_sense(leaders) for group in _namesakes(forms, weights)]
    group_of = {form.id: group for group in groups for form in group.forms}
    for form in (form for form in block if form.id in guide):
        group = group_of[leader(form).id]
        group.forms.append(form)
        group.traits = group.traits._replace(kind=group.traits.kind or form.kind)
    return groups


def _is_other_sense(form: FormRow, anchored: FormRow) -> bool:
    return bool(form.sense) and form.name != anchored.name


def _follow_refs(groups: Sequence[_Group]) -> None:
    """A record stays one thing when it is renamed."""
    first_with: dict[str, _Group] = {}
    for group in groups:
        for ref in (form.ref for form in group.forms if form.ref):
            if (first := first_with.setdefault(ref, group).root) is not group.root:
                first.absorb(group.root)


def _namesakes(block: Sequence[FormRow], weights: Weights) -> list[_Group]:
    """Split the forms of one key into the things that they name, starting from the best described."""
    groups: list[_Group] = []
    by_traits = grouped((form for form in block if WRITERS_OWN not in form.marks), _traits)
    for traits in sorted(
        by_traits, key=lambda t: (not t.is_qualified, -len(t.marks), not t.kind, t.kind, sorted(t.marks))
    ):
        possible = [group for group in groups if not group.traits.conflicts_with(traits)]
        usual = _usual_home(traits, block[0].key, possible, weights)
        homes_by_neighbour: dict[str, set[_Group]] = defaultdict(set)
        for group in possible if possible != [usual] else ():
            for form in group.forms:
                for neighbour in form.neighbours:
                    homes_by_neighbour[neighbour].add(group)
        homeless = []
        for form in by_traits[traits]:
            near = {group for neighbour in form.neighbours for group in homes_by_neighbour.get(neighbour, ())}
            if home := near.pop() if len(near) == 1 else usual:
                home.forms.append(form)
                home.traits = home.traits.joined(traits)
            else:
                homeless.append(form)
        if homeless:
            is_lone = _is_vague(traits, block[0].key) and traits.marks <= {GENERIC}
            groups += [_Group(traits, part) for part in (_by_shared_neighbours(homeless) if is_lone else [homeless])]
    return groups + [_Group(_traits(form), [form]) for form in block if WRITERS_OWN in form.marks]


def _usual_home(traits: _Traits, key: str, possible: Sequence[_Group], weights: Weights) -> _Group | None:
    """Where a form goes that shares no neighbour with any group."""
    sure = [
        group
        for group in possible
        if not _is_vague(group.traits.joined(traits), key) and group.traits.is_qualified == traits.is_qualified
    ]
    if len(sure) < 2:
        return next(iter(sure), None)
    sizes = {group: sum(weights.get(form.id, 1) for form in group.forms) for group in sure}
    largest = max(sure, key=sizes.__getitem__)
    is_alone_of_its_kind = sum(group.traits.kind == largest.traits.kind for group in sure) == 1
    is_dominant = sizes[largest] >= _DOMINANT_SHARE * sum(sizes.values())
    return largest if is_alone_of_its_kind and is_dominant else None


def _by_shared_neighbours(forms: Sequence[FormRow]) -> list[list[FormRow]]:
    groups = [_Group(_traits(form), [form]) for form in forms]
    first_with: dict[str, _Group] = {}
    for group in groups:
        for neighbour in group.forms[0].neighbours:
            if (first := first_with.setdefault(neighbour, group).root) is not group.root:
                first.absorb(group.root)
    return [[part.forms[0] for part in parts] for parts in grouped(groups, lambda group: group.root).values()]


def _follow_aliases(groups: Sequence[_Group]) -> None:
    """Join each group to the one other that calls itself by the group's name."""
    aliases: dict[str, list[tuple[AliasRow, _Group]]] = defaultdict(list)
    for group in groups:
        for form in group.forms:
            for alias in aliases_of(form):
                aliases[alias.key].append((alias, group))
    for group in (group for group in groups if group.forms[0].key in aliases):
        neighbours: dict[_Group, set[str]] = defaultdict(set)
        by_alias = set()
        for alias, owner in aliases[group.forms[0].key]:
            neighbours[owner.root].update(alias.neighbours)
            if alias.is_alias:
                by_alias.add(owner.root)
        possible = [root for root in neighbours if not root.traits.conflicts_with(group.root.traits)]
        possible = [root for root in possible if not _is_typed_otherwise(group, root)]
        chosen = [root for root in possible if root in by_alias] or [
            root
            for root in possible
            if 2 * sum(not neighbours[root].isdisjoint(form.neighbours) for form in group.forms) >= len(group.forms)
        ]
        if len(chosen) != 1 or chosen[0] is group.root or group.traits.is_qualified or group.traits.is_generic:
            continue
        if not chosen[0].is_told_from(group.root):
            chosen[0].absorb(group.root)


def _is_typed_otherwise(group: _Group, owner: _Group) -> bool:
    """A thing that was written with one type is not its namesake with a key and another type."""
    keyed = owner.forms[0]
    if not is_keyed(keyed.key) or (keyed.kind and keyed.kind == group.traits.kind):
        return False
    written = {snake_case(type) for form in group.forms if (type := profile_of(form.profile).type)}
    return bool(written) and snake_case(keyed.type) not in written


def _follow_verdicts(groups: Sequence[_Group], verdicts: Iterable[DecisionRow]) -> None:
    """Join the pairs that were judged the same, but never so as to join a pair that was judged different."""
    group_of = {form.id: group.root for group in groups for form in group.forms}
    anchored = Anchored(form for group in groups for form in group.forms)
    same: list[list[FormRow]] = []
    apart: dict[_Group, list[_Group]] = defaultdict(list)
    for verdict in (verdict for verdict in verdicts if verdict.action in (MERGE, APART)):
        if (sides := anchored.sides(verdict, group_of)) and verdict.action == MERGE:
            same.append(sides)
        elif sides:
            one, other = (group_of[form.id] for form in sides)
            apart[one].append(other)
            apart[other].append(one)
    fuller = grouped((sides for sides in same if _shortens(*sides)), lambda sides: group_of[sides[1].id])

    def is_ambiguous(short: _Group) -> bool:
        """A name that is judged to be short for two other things would fuse them, so it joins neither."""
        longs = [long for long, _ in fuller[short]]
        fullest = (long for long in longs if not any(_words(long) < _words(other) for other in longs))
        return len({group_of[long.id].root for long in fullest}) > 1

    # Fuller names are joined first, which may leave a short name with only one thing to stand for.
    for long, short in sorted(same, key=lambda pair: (_shortens(*pair), -len(pair[1].key), pair[0].id, pair[1].id)):
        one, other = group_of[long.id].root, group_of[short.id].root
        if one is other or (_shortens(long, short) and is_ambiguous(group_of[short.id])):
            continue
        is_apart = any(rival.root is one for part in (other, *other.absorbed) for rival in apart.get(part, ()))
        if not is_apart and not one.traits.conflicts_with(other.traits):
            one.absorb(other)


def _shortens(long: FormRow, short: FormRow) -> bool:
    return short.key in (*long.short_keys, *long.alias_keys) or _words(short) < _words(long)


def _words(form: FormRow) -> set[str]:
    return set(form.key.split())


def are_compatible(forms: Iterable[FormRow], others: Iterable[FormRow]) -> bool:
    """Whether nothing in their types, qualifiers, numerals or unchanging facts tells two entities apart."""
    one, other = (reduce(_Traits.joined, map(_traits, side)) for side in (forms, others))
    return not one.conflicts_with(other)


def _traits(form: FormRow) -> _Traits:
    return _traits_of(form.kind, form.marks, "" if FILE in form.marks else " ".join(numerals(form.key)))


@shared_cache(10_000)
def _traits_of(kind: str, marks: tuple[str, ...], numbered: str) -> _Traits:
    # Letters before a digit are left out, so that "GPT4" can be "GPT-4".
    numbered = " ".join(_NUMERAL.findall(numbered))
    return _Traits(kind, frozenset([*marks, f"numerals={numbered}"] if numbered else marks))


def _is_vague(traits: _Traits, key: str) -> bool:
    return traits.is_generic or (traits.kind == PERSON and " " not in key)


def _by_topic(marks: Iterable[str]) -> dict[str, list[str]]:
    pairs = grouped((mark.partition("=") for mark in marks), lambda parts: parts[0])
    return {topic: [parts[2] for parts in found] for topic, found in pairs.items()}


def _agree(value: str, other: str) -> bool:
    """1963 agrees with 1963-03-13."""
    return f"{value}-".startswith(f"{other}-") or f"{other}-".startswith(f"{value}-")


def assign_ids(
    groups: Sequence[Sequence[FormRow]], earlier: Mapping[str, str], weights: Weights, commit: int
) -> tuple[list[str], dict[str, str]]:
    """An id for each group, and the ids that now lead to others. `earlier` maps forms to their former entities.

    A former id goes to the group with most of its forms, and a group keeps the oldest that it gets.
    """
    shares: dict[tuple[str, int], float] = defaultdict(float)
    for at, group in enumerate(groups):
        for form in (form for form in group if form.id in earlier):
            shares[earlier[form.id], at] += weights.get(form.id, 1)
    heir: dict[str, int] = {}
    for id, at in sorted(shares, key=lambda share: (-shares[share], share)):
        heir.setdefault(id, at)
    inherited = grouped(sorted(heir, key=age_order), heir.__getitem__)
    ids = [
        inherited[at][0] if at in inherited else mint_id("e", group[0].id, commit, heir)
        for at, group in enumerate(groups)
    ]
    return ids, {id: ids[at] for id, at in heir.items() if id != ids[at]}


def describe(id: str, forms: Sequence[FormRow], overflows: Sequence[OverflowRow] = ()) -> EntityRow:
    """An entity's name and description are chosen from its forms, never rewritten."""
    if len(forms) == 1 and not overflows and not (form := forms[0]).profile and not is_keyed(form.key):
        said = form.name, form.kind or form.type, form.description, form.aliases
        return EntityRow(id, *said, (form.key,), form.mentions, len(form.passages), 1)
    shorter = {key for form in forms for key in (*form.alias_keys, *(form.short_keys if form.kind == PERSON else ()))}
    uses = Counter(form.name for form in forms)
    sampled = {overflow_of(form): form for form in forms} if overflows else {}
    for overflow in (overflow for overflow in overflows if overflow.id in sampled):
        uses[sampled[overflow.id].name] += overflow.forms
    named = min(forms, key=lambda form: (form.key in shorter, -uses[form.name], -len(form.name), form.name))
    words = {text: set(terms(text)) for form in forms if (text := form.description)}
    echoes = Counter(term for form in forms for term in words.get(form.description, ()))

    def merit(form: FormRow) -> tuple[bool, int, int, int, str]:
        """What several documents say of a thing is likelier to say what it is."""
        agreement = sum(echoes[term] > 1 for term in words.get(form.description, ()))
        return bool(form.description), agreement, form.mentions, len(form.description), form.description

    described = max(forms, key=merit)
    mentions = sum(form.mentions for form in forms) + sum(overflow.mentions for overflow in overflows)
    others = sum(overflow.forms for overflow in overflows)
    # One passing remark on something that many documents name is more often an opinion than a description.
    is_a_remark = not merit(described)[1] and len(forms) >= _WIDELY_NAMED and 3 * described.mentions < mentions
    is_a_remark = is_a_remark and 2 * sum(bool(form.description) for form in forms) < len(forms) + others
    profile = patched(form.profile for form in forms)
    keyed = min((form for form in forms if is_keyed(form.key)), key=lambda form: (form.name, form.type), default=None)
    chosen = profile.name or (keyed or named).name
    type = keyed.type if keyed else commonest(form.kind for form in forms) or commonest(form.type for form in forms)
    return EntityRow(
        id=id,
        name=chosen,
        type=type if profile.type is None else profile.type,
        description=profile.description or ("" if is_a_remark else described.description),
        profile=profile.packed(),
        aliases=tuple(sorted({name for form in forms for name in (form.name, *form.aliases)} - {chosen})),
        keys=tuple(sorted({*(form.key for form in forms), *([name_key(chosen)] if keyed else ())})),
        mentions=mentions,
        passages=len({passage for form in forms for passage in form.passages})
        + sum(overflow.passages for overflow in overflows),
        documents=len({form.document for form in forms}) + others,
    )
