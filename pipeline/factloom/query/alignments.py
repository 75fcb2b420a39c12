"""A model's verdicts on relation names, in words, for a person to review."""

from factloom.core.records import AlignmentRow
from factloom.graph.relations import Directed, mark_of
from factloom.query.view import View
from factloom.results import Decision

_SIDES = {
    "object": "a subject has one object at a time",
    "subject": "an object has one subject at a time",
    "both": "each side has one other at a time",
}
_LINKS = {"opposites": "is the opposite of", "ends": "ends", "starts": "starts", "ended_by": "is ended by"}


def alignments_in_force(view: View) -> list[Decision]:
    """Those that say something of a name that is in use. The names in the others are not known, being hashes."""
    vocabulary = view.vocabulary
    in_use = {mark_of(name).name: name for name in sorted(vocabulary.live, reverse=True)}

    def named(mark: str, own: Directed) -> Directed | None:
        read = Directed.parse(mark).turned(own.is_inverse)
        if name := in_use.get(read.name):
            return Directed(name, read.is_inverse != mark_of(name).is_inverse)
        return vocabulary.named(read)

    def decision(row: AlignmentRow, name: str) -> Decision:
        own = mark_of(name)
        same = named(row.same_as, own) if row.same_as else None
        effects = [f"is {_worded(same)}"] if same else []
        if row.one_at_a_time:
            turned = {"object": "subject", "subject": "object"} if own.is_inverse else {}
            effects.append(_SIDES[turned.get(row.one_at_a_time, row.one_at_a_time)])
        for how, verb in _LINKS.items():
            if others := [_worded(other) for mark in getattr(row, how) if (other := named(mark, own))]:
                effects.append(f"{verb} {', '.join(others)}")
        return Decision(
            id=row.id,
            action="align",
            names=[name, *([same.name] if same and same.name != name else [])],
            relation=vocabulary.meaning(name).name,
            documents=[],
            model=row.model,
            dormant=not effects,
            effect="; ".join(effects),
        )

    rows = [row for row in view.repo.alignments.all() if row.mark in in_use and not row.is_blank]
    return sorted((decision(row, in_use[row.mark]) for row in rows), key=lambda made: (made.relation, made.names))


def _worded(relation: Directed) -> str:
    return relation.name + " read backwards" * relation.is_inverse
