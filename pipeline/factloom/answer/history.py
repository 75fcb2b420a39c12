"""Follow-ups: make a question stand alone, with no call, from the turns that came before it."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from pydantic import ValidationError

from factloom.answer.citations import without_marks
from factloom.core.records import EntityRow
from factloom.core.resources import first_problem
from factloom.core.writes import Turn
from factloom.errors import UsageError
from factloom.query.view import View
from factloom.search.question import Question
from factloom.text.encoding import one_line
from factloom.text.terms import terms

Reader = Callable[[str], Question]

_TURNS_KEPT = 8
_LONGEST_TURN = 600
_NAMES_CARRIED = 4
_PERSONAL = re.compile(r"\b(?:he|him|his|she|hers?)\b", re.IGNORECASE)
_IMPERSONAL = re.compile(r"\b(?:it|its|there(?! (?:is|are|was|were)\b))\b", re.IGNORECASE)
_PLURAL = re.compile(r"\b(?:they|them|their|these|those)\b", re.IGNORECASE)
_DEMONSTRATIVE = re.compile(r"\b(?:this|that|then)\b", re.IGNORECASE)


def turns_of(history: Iterable[Mapping[str, object]]) -> list[Turn]:
    """The last things that the user and the assistant said. Other roles, such as `system` and `tool`, are left out."""
    try:
        turns = list(map(Turn.model_validate, history))
    except ValidationError as error:
        raise UsageError(f"history: {first_problem(error)}; give each turn a role and a content") from error
    # The marks of an earlier answer would pass for citations of this one's evidence.
    said = [Turn(role=turn.role, content=one_line(without_marks(turn.content))[:_LONGEST_TURN]) for turn in turns]
    return [turn for turn in said if turn.role in ("user", "assistant") and turn.content][-_TURNS_KEPT:]


def follow_up(text: str, turns: Sequence[Turn], read: Reader, read_aside: Reader, view: View) -> Question:
    """The question to search for, whose `as_asked` is still the follow-up."""
    earlier, answer = None, None
    for turn in turns:
        said = read_aside(turn.content)
        earlier, answer = (
            (read_aside(_standing_alone(said, earlier, answer, view)), None) if turn.role == "user" else (earlier, said)
        )
    asked = read_aside(text)
    question = read(_standing_alone(asked, earlier, answer, view))
    question.as_asked, question.earlier = asked.as_asked, " ".join(q.text for q in (earlier, answer) if q)
    question.conversation = [f"{turn.role}: {turn.content}" for turn in turns]
    return question


def _standing_alone(asked: Question, earlier: Question | None, answer: Question | None, view: View) -> str:
    text, own_terms = asked.text, asked.weights.keys() - asked.name_terms - asked.period_terms
    pronoun = _PERSONAL.search(text) or _IMPERSONAL.search(text) or _PLURAL.search(text)
    if earlier and not own_terms and not pronoun:
        return _with_changes(earlier, asked)
    if not pronoun and (asked.entities or (len(own_terms) > 1 and not _DEMONSTRATIVE.search(text))):
        return text
    before = earlier.entities if earlier else {}
    answered = [row for id, row in (answer.entities if answer else {}).items() if id not in before]
    rows = [row for row in (*answered, *before.values()) if row.id not in asked.entities]
    if pronoun and rows and pronoun.re is not _PLURAL:
        name = max(rows, key=lambda row: _fit(row, pronoun.re is _PERSONAL, asked, view)).name
        return text[: pronoun.start()] + name + text[pronoun.end() :]
    names = ", ".join(row.name for row in (answered or rows)[:_NAMES_CARRIED])
    return f"{text} {names} {earlier.text if earlier and not (pronoun and names) else ''}"


def _fit(row: EntityRow, is_person: bool, asked: Question, view: View) -> tuple[bool, float, bool]:
    """A pronoun means something of its kind, and of those the one of which the graph knows what is asked."""
    agrees = (row.type == "person") == is_person
    known = max(map(asked.relation_share, view.facts_of([row.id])), default=0.0)
    return agrees or not row.type, known, agrees


def _with_changes(earlier: Question, asked: Question) -> str:
    """ "And Bob?" and "What about 2022?" ask the earlier question again, of another name or another time."""
    types = {row.type for row in asked.entities.values()}
    alike = [key for key, rows in earlier.names.items() if types & {row.type for row in rows}]
    replaced = (alike or list(earlier.names)) if asked.entities else []
    dropped = {term for key in replaced for term in terms(key)} | (
        earlier.period_terms if asked.period_terms else set()
    )
    kept = [word for word in earlier.text.rstrip("?").split() if dropped.isdisjoint(terms(word))]
    return " ".join([*kept, asked.text])
