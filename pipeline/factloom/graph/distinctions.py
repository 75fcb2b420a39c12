"""Where a model has told two names apart, so that no rule joins them."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations, product

from factloom.core.ontology import Ontology
from factloom.core.records import FormRow, MentionRow, grouped
from factloom.text.names import LEGAL_SUFFIXES, name_words, split_qualifier

# A full name and its type.
Name = tuple[str, str]

PLAIN_SENSE = "suffix="


class Distinctions:
    """What a model's reading of one document says of its names.

    A small model lists "Moyo" beside "Alice Moyo" and means one person, so being listed is not enough. Two names are
    told apart by a fact between them, or by different types or descriptions in one reply.
    """

    def __init__(
        self, mentions_of: Mapping[Name, Sequence[MentionRow]], facts: Iterable[Sequence[Name]], ontology: Ontology
    ) -> None:
        self._mentions_of, self._ontology = mentions_of, ontology
        self._related = set(map(frozenset, facts))

    def are_two(self, names: Iterable[Name], others: Iterable[Name], *, is_alias: bool = False) -> bool:
        """Where the model also gave one name as an alias of the other, different descriptions do not count."""
        return any(
            frozenset(pair) in self._related
            or (self._differ_in_type(*pair) and not is_alias)
            or any(
                self._differ_in_type(*pair) or (not is_alias and "" != a.description != b.description != "")
                for a, b in self._in_one_passage(*pair)
            )
            for pair in product(names, others)
        )

    def are_listed_together(self, names: Iterable[Name], others: Iterable[Name]) -> bool:
        return any(self._in_one_passage(*pair) for pair in product(names, others))

    def senses(self, namesakes: Sequence[Name]) -> dict[Name, str]:
        """What tells apart names with one key: a legal suffix, or else a type that the ontology does not list."""
        pairs = [
            (a, b)
            for a, b in combinations(namesakes, 2)
            if (frozenset((a, b)) in self._related or self._in_one_passage(a, b))
            and not (self._differ_in_type(a, b) and self._ontology.kind(a[1]) and self._ontology.kind(b[1]))
            and self.are_two([a], [b])
        ]
        if any(_suffix_sense(a[0]) != _suffix_sense(b[0]) for a, b in pairs):
            return {name: _suffix_sense(name[0]) for name in namesakes}
        typed = {name for pair in pairs if self._differ_in_type(*pair) for name in pair}
        return {name: f"type={self._ontology.canonical_type(name[1])}" for name in typed}

    def _differ_in_type(self, one: Name, other: Name) -> bool:
        return "" != self._ontology.canonical_type(one[1]) != self._ontology.canonical_type(other[1]) != ""

    def _in_one_passage(self, one: Name, other: Name) -> list[tuple[MentionRow, MentionRow]]:
        """A passage is read in one call, so both of these came in one reply."""
        theirs = {mention.passage: mention for mention in self._mentions_of.get(other, ())}
        return [(m, theirs[m.passage]) for m in self._mentions_of.get(one, ()) if m.passage in theirs]


def by_sense(forms: Sequence[FormRow]) -> list[Sequence[FormRow]]:
    """Split the forms of one key by the senses that any document tells apart. The rest go with the commonest."""
    if not (senses := {form.sense for form in forms} - {""}):
        return [forms]

    def sense_of(form: FormRow) -> str:
        return form.sense or next((s for s in (f"type={form.type}", _suffix_sense(form.name)) if s in senses), "")

    parts = grouped(forms, sense_of)
    usual = max(sorted(senses), key=lambda sense: (sense == PLAIN_SENSE, len(parts[sense])))
    parts[usual] += parts.pop("", [])
    return [parts[sense] for sense in sorted(parts)]


def _suffix_sense(name: str) -> str:
    words = name_words(split_qualifier(name)[0])
    return PLAIN_SENSE + (words[-1] if len(words) > 1 and words[-1] in LEGAL_SUFFIXES else "")
