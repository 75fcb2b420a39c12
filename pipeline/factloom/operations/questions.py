"""`questions`: an evaluation set made from an index's own graph, with no model."""

import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from factloom.core.records import FactRow, grouped
from factloom.errors import UsageError
from factloom.query.filters import read_timespan
from factloom.query.present import value_of
from factloom.query.view import View
from factloom.results import EvalQuestion, QuestionsResult
from factloom.search.graph.anchors import Anchor
from factloom.search.graph.neighbours import Neighbours, Step
from factloom.search.graph.paths import Ends, Path, follow
from factloom.text.names import name_key, spaced

_KINDS = ("one hop", "several hops", "period", "list")
_LONGEST_LIST, _LONGEST_ANSWER, _MOST_FACTS = 30, 80, 2_000
_TRIES_FOR_A_QUESTION = 50
_PREPOSITION = re.compile(r" (?:of|in|at|to|for|on|with|from|by|into)$")
# These say that two things occur together, and no one asks that.
_VAGUE = frozenset({"associated_with", "mentions", "links_to"})


class _Draft(NamedTuple):
    text: str
    ends: Ends


def make_questions(view: View, count: int, seed: int) -> QuestionsResult:
    """The kinds take turns, so that each has an equal share for as long as the graph has more of it."""
    if count < 1:
        raise UsageError(f"--count is {count}; give 1 or more")
    facts = [f for f in view.keep_facts(view.repo.facts.all()) if f.can_hold and f.relation not in _VAGUE]
    writer = _Writer(view, random.Random(seed))
    dated = [fact for fact in facts if fact.valid_from]
    streams = [writer.questions(kind, dated if kind == "period" else facts, count) for kind in _KINDS]
    made = list(islice(filter(None, chain.from_iterable(zip_longest(*streams))), count))
    if len(made) < count:
        view.warnings.append(f"the graph gave only {len(made)} of {count} questions; ingest more, or use fewer filters")
    return QuestionsResult(questions=made, warnings=view.warnings)


class _Writer:
    def __init__(self, view: View, chance: random.Random) -> None:
        self._view, self._chance, self._graph = view, chance, Neighbours(view, None)
        self._entities = {row.id: row for row in view.repo.entities.all()}
        self._namesakes = Counter(name_key(row.name) for row in self._entities.values())
        self._asked: set[str] = set()

    def questions(self, kind: str, facts: Sequence[FactRow], count: int) -> Iterator[EvalQuestion]:
        """Relations take turns too, or the commonest would give nearly all the questions."""
        groups = [self._chance.sample(rows, len(rows)) for rows in grouped(facts, lambda f: f.relation).values()]
        self._chance.shuffle(groups)
        for fact in islice(filter(None, chain.from_iterable(zip_longest(*groups))), count * _TRIES_FOR_A_QUESTION):
            for is_forward in [True] if fact.value_type else self._chance.sample([True, False], 2):
                draft = self._draft(kind, fact, is_forward)
                if draft and draft.text not in self._asked and (made := self._finished(kind, draft)):
                    self._asked.add(draft.text)
                    yield made
                    break

    def _draft(self, kind: str, fact: FactRow, is_forward: bool) -> _Draft | None:
        start = self._entities[fact.subject if is_forward else fact.object]
        if self._namesakes[name_key(start.name)] > 1:
            return None
        year = (fact.valid_from or "")[:4] if kind == "period" else ""
        graph = Neighbours(self._view, read_timespan(year, "")) if year else self._graph
        step = graph.step(fact, is_forward)
        path, about = Path(Anchor(start.id, start.name, 0, 0), (step,)), start.name
        ends = follow(graph, path, graph.facts_read + _MOST_FACTS)
        if kind == "several hops":
            if not ends or fact.value_type or not (onward := self._onward(ends, step)):
                return None
            about, step = self._worded(step, about, ends)[1], onward
            ends = follow(graph, path._replace(steps=(*path.steps, step)), graph.facts_read + _MOST_FACTS)
        if not ends or start.id in ends or len(ends) > (1 if kind == "one hop" else _LONGEST_LIST):
            return None
        text = self._worded(step, about, ends)[0] + (f" in {year}?" if year else "?")
        return None if kind == "list" and len(ends) == 1 else _Draft(text, ends)

    def _onward(self, ends: Ends, taken: Step) -> Step | None:
        self._graph.sample(ends, 1, _MOST_FACTS)
        steps = {step for side in (True, False) for step in self._graph.edges(next(iter(ends)), side)}
        choices = sorted(
            step for step in steps if step.relation not in {taken.relation, *_VAGUE} and step.kind == taken.kind
        )
        return self._chance.choice(choices) if choices else None

    def _worded(self, step: Step, about: str, ends: Ends) -> tuple[str, str]:
        """A question for the ends of a step, and a phrase that stands for them."""
        types = {self._entities[end].type if isinstance(end, str) else "" for end in ends}
        type = spaced(types.pop()) if len(types) == 1 else ""
        which, thing, words = f"which {type}" if type else "who or what", type or "one", spaced(step.relation)
        first, is_value = words.partition(" ")[0], not isinstance(next(iter(ends)), str)
        has_preposition = bool(_PREPOSITION.search(words))
        # Only the ontology, or the capitals of a Cypher type, tell the verb `supplies` from the noun `parents`.
        is_known_verb = step.relation.isupper() or self._view.ontology.lists(step.relation) or " " in words
        is_verb = (
            first in ("is", "has") or first.endswith("ed") or (first.endswith("s") and is_known_verb and not is_value)
        )
        if not is_verb and not has_preposition and not (step.relation.isupper() or self._is_listed_verb(step)):
            if step.is_forward:
                return f"What is the {words} of {about}", f"the {words} of {about}"
            words = f"has as its {words}"
        elif (
            has_preposition
            and (words.endswith(" by") or (not is_verb and (words.count(" ") == 1 or words.endswith(" of"))))
            and first != "is"
        ):
            words = f"is {words}"
        if step.is_forward:
            return (
                f"{about[0].upper()}{about[1:]} {words} {'what' if is_value else which}",
                f"the {thing} that {about} {words}",
            )
        return f"{which.capitalize()} {words} {about}", f"the {thing} that {words} {about}"

    def _is_listed_verb(self, step: Step) -> bool:
        """Such as `wrote`, which has a name for its inverse, as a noun such as `nationality` has not."""
        listed = self._view.ontology.relation(step.relation)
        return bool(listed.inverses or listed.ends)

    def _finished(self, kind: str, draft: _Draft) -> EvalQuestion | None:
        answers = {
            self._entities[end].name if isinstance(end, str) else str(value_of(facts[-1]))
            for end, facts in draft.ends.items()
        }
        if any(
            len(answer) > _LONGEST_ANSWER or f" {name_key(answer)} " in f" {name_key(draft.text)} "
            for answer in answers
        ):
            return None
        evidence = self._view.evidence_of({fact for facts in draft.ends.values() for fact in facts})
        gold = {min(row.document for row in rows) for rows in grouped(evidence, lambda row: row.fact).values()}
        return EvalQuestion(question=draft.text, kind=kind, answers=sorted(answers), complete=True, gold=sorted(gold))
