"""Where paths start: the entities that a question names, and the stored values that it quotes."""

import re
from typing import NamedTuple

from factloom.core.records import EntityRow
from factloom.query.filters import Timespan
from factloom.search.graph.neighbours import Neighbours, Node
from factloom.search.question import Question
from factloom.text.names import name_words
from factloom.text.terms import terms

_MOST_ANCHORS = 6
_MOST_FACTS = 200_000
_LONGEST_VALUE = 5
_WORDS_SEARCHED = 60
# After one of these, a number is a count of answers or a bound, and no value to look up.
_BEFORE_A_COUNT = frozenset({"which", "what", "top", "first", "last", "than"})
_TOKEN = re.compile(r"[^\s;?!\"“”]+")


class Anchor(NamedTuple):
    """`start` and `stop` count the question's words. With no `node`, it is the question's period.

    It `is_doubtful` if one word in lower case stands for it that its name lacks, as "mom" may for "Maria of Mons".
    """

    node: Node | None
    name: str
    start: int
    stop: int
    is_doubtful: bool = False

    def overlaps(self, other: "Anchor") -> bool:
        return self.start < other.stop and other.start < self.stop


def period_asked(question: Question) -> Timespan | None:
    """A year inside a name, as in "the 2002 Winter Olympics", is no period."""
    return None if question.period_terms and question.period_terms <= question.name_terms else question.period


def find_anchors(question: Question, graph: Neighbours) -> list[Anchor]:
    """Those with the longest names and the fewest facts, if there are too many."""
    names: dict[str, list[EntityRow]] = question.names
    found = [_placed(question, key, row.id, row.name) for key, rows in names.items() for row in rows]
    found += _values(question, graph)
    anchors = [anchor for anchor in found if anchor and anchor.node]
    degrees = graph.degrees([anchor.node for anchor in anchors if anchor.node])
    live = {a.node: a for a in reversed(anchors) if a.node and degrees[a.node] and _is_readable(graph, a.node, a.name)}
    kept = [a for a in live.values() if not any(_is_inside(a, other) for other in live.values())]
    return sorted(kept, key=lambda a: (a.start - a.stop, degrees[a.node or ""], a.start, a.name))[:_MOST_ANCHORS]


def _is_readable(graph: Neighbours, node: Node, name: str) -> bool:
    if (facts := graph.degrees([node])[node]) > _MOST_FACTS:
        graph.view.warnings.append(f"{name!r} has {facts:,} facts, too many for graph search; use a Cypher query")
    return facts <= _MOST_FACTS


def _is_inside(anchor: Anchor, other: Anchor) -> bool:
    is_shorter = anchor.stop - anchor.start < other.stop - other.start
    return is_shorter and other.start <= anchor.start and anchor.stop <= other.stop


def _values(question: Question, graph: Neighbours) -> list[Anchor | None]:
    """Values are stored as they were written, so each phrase is tried in the usual cases."""
    tokens = _TOKEN.findall(question.text)[:_WORDS_SEARCHED]
    starts = (
        at for at, t in enumerate(tokens) if not (at and t.isdigit() and tokens[at - 1].lower() in _BEFORE_A_COUNT)
    )
    runs = (" ".join(tokens[at : at + size]) for at in starts for size in range(1, _LONGEST_VALUE + 1))
    phrases = {bare for run in runs for bare in (run.strip("'‘’,"), run.strip("'‘’,.:()")) if terms(bare)}
    spellings = {spelt for phrase in phrases for spelt in (phrase, phrase.lower(), phrase.title(), phrase.upper())}
    if graph.view.repo.facts.at_most("object", spellings) > _MOST_FACTS:
        spellings = {text for text in spellings if _is_readable(graph, ("text", text), text)}
    nodes = [(kind, text) for text in sorted(spellings) for kind in ("text", "number", "date")]
    graph.read(nodes, False)
    return [_placed(question, " ".join(name_words(n[1])), n, n[1]) for n in nodes if graph.edges(n, False)]


def _placed(question: Question, key: str, node: Node, name: str) -> Anchor | None:
    before, found, _ = question.words.partition(f" {key} ")
    start = len(before.split())
    is_doubtful = " " not in key and key.isalpha() and key not in name_words(name) and key in question.text
    return Anchor(node, name, start, start + len(key.split()), is_doubtful) if found else None
