"""Sampling keeps a name that thousands of documents use as cheap to resolve as one that a few dozen use.

When more than 32 documents use a name in the same way, a sample of 32 forms is resolved. The others are the overflow,
which is only counted, and which joins the entity that most of the sample joined. The sample is the forms with the
lowest ids. Ids are hashes, so it is a fair one, and the same in whatever order the documents came.
"""

from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence

from factloom.core.records import FormRow, OverflowRow, digest, grouped
from factloom.graph.forms import is_vague
from factloom.graph.profiles import UNDATED, profile_of

SAMPLE_SIZE = 32

# A key and a document that a merge or a split points at. Such a form is always resolved, and stands for no other.
Pins = Container[tuple[str, str]]


def key_mark(key: str) -> str:
    """Overflows hold no name, so that a purge has none to erase."""
    return digest(key, length=16)


def overflow_of(form: FormRow) -> str | None:
    """A vague name is told apart by its neighbours alone, and each of an agent's patches counts."""
    if (form.profile and profile_of(form.profile).at != UNDATED) or (is_vague(form) and not form.anchor):
        return None
    said = form.key, form.kind, form.type, form.name, form.aliases, form.marks, form.alias_keys, form.short_keys
    distinctions = filter(None, (form.distinct_keys, form.sense, form.profile))
    # No key opens with a space.
    return " " + digest(*said, form.anchor, bool(form.description), *distinctions, length=16)


def samples(forms: Iterable[FormRow], pins: Pins) -> dict[str, list[FormRow]]:
    """The forms that could be in each overflow, the lowest id first."""
    free = sorted((form for form in forms if (form.key, form.document) not in pins), key=lambda form: form.id)
    return {id: found for id, found in grouped(free, overflow_of).items() if id}


def counted(overflow: OverflowRow, joining: Sequence[FormRow], leaving: Sequence[FormRow]) -> OverflowRow:
    def totals(forms: Sequence[FormRow]) -> tuple[int, int]:
        return sum(form.mentions for form in forms), sum(len(form.passages) for form in forms)

    more, fewer = totals(joining), totals(leaving)
    return overflow._replace(
        forms=overflow.forms + len(joining) - len(leaving),
        mentions=overflow.mentions + more[0] - fewer[0],
        passages=overflow.passages + more[1] - fewer[1],
        floor=min([overflow.floor, *(form.id for form in joining)]),
    )


def weights(overflows: Iterable[OverflowRow], sampled: Mapping[str, Sequence[FormRow]]) -> dict[str, float]:
    """How many forms each sampled form stands for."""
    return {
        form.id: 1 + overflow.forms / len(sampled[overflow.id])
        for overflow in overflows
        for form in sampled[overflow.id]
    }


def followed(sampled: Sequence[FormRow], entity_of: Mapping[str, str]) -> str:
    return Counter(entity_of[form.id] for form in sampled).most_common(1)[0][0]
