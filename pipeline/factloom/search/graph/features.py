"""What the ranker knows of a path. No feature names a relation, so what it has learned holds for any graph."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from factloom.models.embedder import Embedder, Vector
from factloom.search.graph.anchors import Anchor
from factloom.search.graph.neighbours import Neighbours, Node, Step
from factloom.search.graph.paths import Trail
from factloom.search.graph.wording import Label, Match, Wording, relation_label, type_label
from factloom.search.question import Question
from factloom.text.names import name_words, snake_case

Array = NDArray[Any]

# A path cannot negate, compare or rank, and it is no yes or no.
_OPERATOR = re.compile(r" (?:not|never|no|without|except|t|than|most|least|top|first|last|average|total|why) ")
_YES_OR_NO = re.compile(r" (?:is|are|was|were|do|does|did|has|have|can) (?!.* or )")
_VERB_LIKE = re.compile(r"(?:ed|_of|_in|_at|_to|_for|_on|_with|_from)$")


class Features:
    def __init__(self, question: Question, graph: Neighbours, anchors: Sequence[Anchor], embedder: Embedder) -> None:
        self._question, self._graph, self._anchors = question, graph, anchors
        self._wording = wording = Wording(question, embedder)
        self._places, self._tokens = wording.places, [*wording.tokens, "", ""]
        self._inside = {a: (a.start <= self._places) & (self._places < a.stop) for a in anchors}
        self._relations: dict[str, Match] = {}
        self._promises: dict[tuple[Anchor, str], float] = {}

    def promise(self, trails: Sequence[Trail]) -> list[float]:
        """A quick guess at which paths are worth going on with: how well the question words their steps."""
        taken = [[(b.anchor, step.relation) for b in trail.path.branches for step in b.steps] for trail in trails]
        fresh = [pair for pair in dict.fromkeys(p for pairs in taken for p in pairs) if pair not in self._promises]
        for (anchor, relation), match in zip(fresh, self._matches([name for _, name in fresh]), strict=True):
            outside = ~self._inside[anchor] if anchor.node else True
            self._promises[anchor, relation] = float((match.whole[:-1] * outside).max(initial=0))
        return [
            sum(self._promises[pair] for pair in pairs) / len(pairs) - 0.02 * np.log(len(trail.ends))
            for pairs, trail in zip(taken, trails, strict=True)
        ]

    def of(self, trails: Sequence[Trail]) -> dict[str, Array]:
        free = np.ones((len(trails), len(self._places)), bool)
        for row, trail in zip(free, trails, strict=True):
            for branch in trail.path.branches:
                if branch.anchor.node:
                    row &= ~self._inside[branch.anchor]
        return self._of_shape(trails) | self._of_names(trails, free) | self._of_words(trails, free)

    def _of_shape(self, trails: Sequence[Trail]) -> dict[str, Array]:
        def row(trail: Trail) -> dict[str, float]:
            path, end = trail.path, trail.stops[-1]
            pairs = list(zip(path.steps, path.steps[1:], strict=False))
            returns = path.anchor.node in trail.ends
            return {
                "steps": path.length,
                "one_step": path.length == 1,
                "conditions": len(path.conditions),
                "steps_after_conditions": len(path.steps) - path.conditions[-1][0] if path.conditions else 0,
                "backward_steps": sum(not step.is_forward for step in path.steps),
                "ends_backward": not path.steps[-1].is_forward,
                "reversals": sum(a.relation == b.relation and a.is_forward != b.is_forward for a, b in pairs),
                "turns": sum(a.is_forward and not b.is_forward for a, b in pairs),
                "size": min(len(trail.ends), 30) ** 0.25,
                "includes_anchor": returns,
                "only_anchor": returns and len(trail.ends) == 1,
                "ends_in_value": not isinstance(end, str),
                "period_unused": bool(self._graph.period) and not trail.is_dated,
            }

        rows, words = list(map(row, trails)), self._question.words
        return {name: np.array([row[name] for row in rows], np.float32) for name in rows[0]} | {
            "has_operator": np.full(len(rows), bool(_OPERATOR.search(self._without_names()))),
            "is_yes_or_no": np.full(len(rows), bool(_YES_OR_NO.match(words))),
        }

    def _without_names(self) -> str:
        named = {at for anchor in self._anchors for at in range(anchor.start, anchor.stop)}
        return f" {' '.join(word for at, word in enumerate(self._tokens) if at not in named)} "

    def _of_names(self, trails: Sequence[Trail], free: Array) -> dict[str, Array]:
        named = np.any(list(self._inside.values()), axis=0)
        capitals = {word for raw in self._question.capitalized for word in name_words(raw)}
        is_capital = np.array([self._tokens[at] in capitals or self._tokens[at].isdigit() for at in self._places], bool)
        links = np.array([self._tokens[at + 1] == "of" or self._tokens[at - 1] == "s" for at in self._places], bool)
        opens_phrase = np.diff(self._places, prepend=-2) > 1
        phrases = (free & (opens_phrase | ~np.roll(free, 1, axis=1))).sum(axis=1)
        steps = np.array([trail.path.length for trail in trails])
        return {
            "name_words_unused": np.minimum((free & named).sum(axis=1), 3),
            "uses_every_name": ~(free & named).any(axis=1),
            "capitals_unused": np.minimum((free & is_capital).sum(axis=1), 3),
            "other_words": np.log1p(free.sum(axis=1)),
            "phrases_over_steps": np.clip(phrases - steps, 0, 4),
            "steps_over_phrases": np.maximum(steps - phrases, 0),
            "links_over_steps": np.clip((free & links).sum(axis=1) - steps, 0, 3),
        }

    def _of_words(self, trails: Sequence[Trail], free: Array) -> dict[str, Array]:
        """Arrays here run over paths, then over the steps of each, then over the question's content words."""
        taken = [[step for branch in trail.path.branches for step in branch.steps] for trail in trails]
        steps = list(dict.fromkeys(step for found in taken for step in found))
        numbers = {step: at for at, step in enumerate(steps)}
        at = _padded([[numbers[step] for step in found] for found in taken])
        matches, rows = self._matches([step.relation for step in steps]), np.arange(len(trails))
        is_step, main = at >= 0, np.array([len(trail.path.steps) for trail in trails])
        last, count = at[rows, main - 1], is_step.sum(axis=1)
        # One more column, which is never free, keeps every maximum defined.
        free = np.pad(free, ((0, 0), (0, 1)))
        whole = _stacked([match.whole for match in matches])
        fit = whole[at] * free[:, None]
        support = fit.max(axis=2)
        parts = _stacked([np.resize(match.parts, (12, free.shape[1])) for match in matches])
        masks, mask_at = np.unique(free, axis=0, return_inverse=True)
        spelt = (parts[None] * masks[:, None, None]).max(axis=3).mean(axis=2)[mask_at.reshape(-1, 1), at]
        types, type_at = self._types(trails)
        end_type = types[type_at[:, 0]]
        covered = np.maximum(fit.max(axis=1), types[type_at].max(axis=1) * free)
        missed = (np.maximum(whole.max(axis=0), types.max(axis=0)) - covered) * free
        focus = free & (np.cumsum(free, axis=1) == 1)
        focus |= free & np.roll(focus, 1, axis=1) & np.pad(np.diff(self._places, prepend=-2) == 1, (0, 1))
        on_main = np.arange(at.shape[1]) < main[:, None]
        aligned, in_order = (self._aligned(trails, fit, main, order) for order in (True, False))
        agreement = self._agreement(trails, steps, matches, at, fit) * support * on_main
        forks = _padded([[int(fork) for fork in trail.forks] for trail in trails], at.shape[1]) > 0
        is_forward = np.array([step.is_forward for step in steps])[last]
        to_question = np.array([*(match.to_question for match in matches), 0])
        return {
            "words_covered": covered.sum(axis=1) / np.maximum(free.sum(axis=1), 1),
            "words_uncovered": np.log1p((np.maximum(0.6 - covered, 0) * free).sum(axis=1)),
            "least_covered": np.where(free, covered, 1).min(axis=1),
            "missed": np.minimum(missed.sum(axis=1), 3),
            "most_missed": missed.max(axis=1),
            "mean_support": support.sum(axis=1) / count,
            "least_support": np.where(is_step, support, 1).min(axis=1),
            "first_support": support[:, 0],
            "last_support": support[rows, main - 1],
            "mean_spelt": spelt.sum(axis=1) / count,
            "least_spelt": np.where(is_step, spelt, 1).min(axis=1),
            "last_spelt": spelt[rows, main - 1],
            "aligned": aligned,
            "aligned_rightwards": in_order,
            "misaligned": (support * on_main).sum(axis=1) - np.maximum(aligned, in_order),
            "direction": agreement.sum(axis=1),
            "direction_at_forks": (agreement * forks).sum(axis=1),
            "focus_on_last": (whole[last] * focus).max(axis=1),
            "focus_on_object": (_stacked([match.head for match in matches])[last] * focus).max(axis=1) * is_forward,
            "focus_on_type": (end_type * focus).max(axis=1),
            "focus_elsewhere": (covered * focus).max(axis=1) - (np.maximum(whole[last], end_type) * focus).max(axis=1),
            "type_named": (end_type * free).max(axis=1),
            "asked_relation": whole[last, -1] * is_forward,
            "asked_type": end_type[:, -1],
            "asked_type_missed": (types[:, -1].max() - end_type[:, -1]) * end_type.any(axis=1),
            "question_to_last": to_question[last],
            "question_to_steps": to_question[at].sum(axis=1) / count,
        }

    def _aligned(self, trails: Sequence[Trail], fit: Array, main: Array, is_nested: bool) -> Array:
        """The best sum of fits when each step takes a word of its own, reading outwards from the anchor."""
        orders = {anchor: self._outwards(anchor, is_nested) for anchor in self._anchors}
        fit = np.take_along_axis(fit, np.array([orders[trail.path.anchor] for trail in trails])[:, None], axis=2)
        best = np.zeros((len(trails), fit.shape[2] + 1))
        for step in range(main.max()):
            reached = np.maximum.accumulate(np.maximum(best[:, :-1] + fit[:, step], best[:, 1:]), axis=1)
            best[:, 1:] = np.where((step < main)[:, None], reached, best[:, 1:])
        return best[:, -1]

    def _outwards(self, anchor: Anchor, is_nested: bool) -> list[int]:
        """Rightwards and then leftwards. If nested, "where did the son of A's wife die" gives wife, son, die."""
        right = [at for at, place in enumerate(self._places) if place >= anchor.stop]
        left = [at for at, place in enumerate(self._places) if place < anchor.stop][::-1]
        owned = [n + 1 for n, at in enumerate(right) if self._tokens[self._places[at] - 1] == "s"]
        cut = max(owned, default=0) if is_nested else len(right)
        return [*right[:cut], *left, *right[cut:], len(self._places)]

    def _agreement(
        self, trails: Sequence[Trail], steps: Sequence[Step], matches: Sequence[Match], at: Array, fit: Array
    ) -> Array:
        """1 where a step runs the way that the grammar around its best word suggests, and -1 where it does not.

        "Who founded A" and "the founder of A" read `founded` backwards; "founded by A" and "did A found" do not.
        """
        tokens, places, word = self._tokens, np.append(self._places, 0), fit.argmax(axis=2)
        is_noun = np.array([tokens[p + 1] == "of" or tokens[p - 1] == "s" for p in places])[word]
        is_passive = np.array([tokens[p + 1] == "by" for p in places])[word]
        is_before = places[word] < np.array([trail.path.anchor.start for trail in trails])[:, None]
        names = [snake_case(step.relation) for step in steps]
        is_by = np.array([name.endswith("_by") for name in names])[at]
        is_verb = np.array([bool(_VERB_LIKE.search(name)) for name in names])[at]
        is_inverse = np.array([match.is_inverse for match in matches])[at, word]
        expects_forward = np.where(is_noun, ~is_verb, ~is_before ^ is_passive ^ is_by) ^ is_inverse
        return np.where(expects_forward == np.array([step.is_forward for step in steps])[at], 1, -1)

    def _types(self, trails: Sequence[Trail]) -> tuple[Vector, Array]:
        """How each type fits each word, and the types along each path, from its end back."""
        nodes = list(dict.fromkeys(node for trail in trails for node in trail.stops))
        view = self._graph.view
        rows = view.repo.entities.get(node for node in nodes if isinstance(node, str))
        names: dict[Node, str] = {n: rows[n].type if isinstance(n, str) else n[0] for n in nodes}
        numbers = {name: at for at, name in enumerate(dict.fromkeys(names.values()))}
        labels = [Label(()) if name == "text" else type_label(view.ontology, name) for name in numbers]
        fits = _stacked([match.whole for match in self._wording.matches(labels)])
        return fits, _padded([[numbers[names[node]] for node in reversed(trail.stops)] for trail in trails])

    def _matches(self, relations: Sequence[str]) -> list[Match]:
        fresh = [name for name in dict.fromkeys(relations) if name not in self._relations]
        labels = [relation_label(self._graph.view.ontology, name) for name in fresh]
        self._relations.update(zip(fresh, self._wording.matches(labels), strict=True))
        return [self._relations[name] for name in relations]


def _padded(lists: Sequence[list[int]], width: int = 0) -> Array:
    width = width or max(map(len, lists))
    return np.array([found + [-1] * (width - len(found)) for found in lists])


def _stacked(arrays: Sequence[Vector]) -> Vector:
    """With zeros at the end, which is what the padding of `_padded` picks."""
    return np.maximum(np.array([*arrays, np.zeros_like(arrays[0])], np.float32), 0)
