"""What the ranker knows of a path. No feature names a relation, so what it has learned holds for any graph."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from factloom.models.embedder import Embedder, Vector
from factloom.search.graph.anchors import Anchor
from factloom.search.graph.neighbours import Neighbours, Node, Step
from factloom.search.graph.paths import Path, Trail
from factloom.search.graph.wording import Label, Match, Wording, relation_label, type_label
from factloom.search.question import Question
from factloom.text.names import name_words, snake_case

Array = NDArray[Any]

# A path cannot negate, compare or rank, and it is no yes or no.
_OPERATOR = re.compile(r" (?:not|never|no|without|except|t|than|most|least|top|first|last|average|total|why) ")
_YES_OR_NO = re.compile(r" (?:is|are|was|were|do|does|did|has|have|can) (?!.* or )")
_SPELT, _CLEAR = 0.9, 0.7
# `owner` runs the same way as `owned_by`.
_PASSIVE = re.compile(r"(?:_by|[eo]r)$")
_VERB_LIKE = re.compile(r"(?:ed|_of|_in|_at|_to|_for|_on|_with|_from)$")


class Features:
    def __init__(self, question: Question, graph: Neighbours, anchors: Sequence[Anchor], embedder: Embedder) -> None:
        self._question, self._graph, self._anchors = question, graph, anchors
        self._wording = wording = Wording(question, embedder)
        self._places, self._tokens = wording.places, [*wording.tokens, "", ""]
        self._inside = {a: (a.start <= self._places) & (self._places < a.stop) for a in anchors}
        self._is_named = np.any([inside & (not a.is_doubtful) for a, inside in self._inside.items()], axis=0)
        self._is_noun = np.array(
            [*(self._tokens[p + 1] == "of" or self._tokens[p - 1] == "s" for p in self._places), False]
        )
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
        relations = dict.fromkeys(step.relation for t in trails for branch in t.path.branches for step in branch.steps)
        units = self._units(self._matches(list(relations)))
        counted = free & (units == np.arange(len(units)))[:-1]
        return self._of_shape(trails) | self._of_names(trails, counted) | self._of_words(trails, counted, units)

    def _units(self, matches: Sequence[Match]) -> Array:
        """For each word, the word that stands for it. Words that spell one relation ("date of birth") are one."""
        units, named = np.arange(len(self._places) + 1), self._is_named
        for parts in (match.parts for match in matches if len(match.parts) > 1):
            for start in np.flatnonzero(parts[0, : max(0, len(units) - len(parts))] > _SPELT):
                span = slice(start, start + len(parts))
                if parts[:, span].diagonal().min() > _SPELT and not named[span].any():
                    units[span] = units[start]
        return units

    def _of_shape(self, trails: Sequence[Trail]) -> dict[str, Array]:
        joins = (
            t.path for t in trails if len(t.path.branches) == t.path.length > 1 or _distinct(t.path) != t.path.branches
        )
        joinable = {b.anchor for path in joins for b in path.branches if b.anchor.node and not b.anchor.is_doubtful}

        def row(trail: Trail) -> dict[str, float]:
            path, end = trail.path, trail.stops[-1]
            pairs = list(zip(path.steps, path.steps[1:], strict=False))
            returns = path.anchor.node in trail.ends
            return {
                "steps": sum(len(branch.steps) for branch in _distinct(path)),
                "one_step": path.length == 1,
                "conditions": len(path.conditions),
                "steps_after_conditions": len(path.steps) - path.conditions[-1][0] if path.conditions else 0,
                "backward_steps": sum(not step.is_forward for step in path.steps),
                "ends_backward": not path.steps[-1].is_forward,
                "reversals": sum(a.relation == b.relation and a.is_forward != b.is_forward for a, b in pairs),
                "ends_in_reversal": any(a.relation == b.relation and a != b for a, b in pairs[-1:]),
                "turns": sum(a.is_forward and not b.is_forward for a, b in pairs),
                "size": min(len(trail.ends), 30) ** 0.25,
                "includes_anchor": returns,
                "only_anchor": returns and len(trail.ends) == 1,
                "doubtful_anchors": sum(branch.anchor.is_doubtful for branch in path.branches),
                "is_mixed": trail.is_mixed,
                "parallel_conditions": len(path.branches) - len(_distinct(path)),
                "joinable_names_unused": any(
                    not any(branch.anchor.overlaps(anchor) for branch in path.branches) for anchor in joinable
                ),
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
        named, links = self._is_named, self._is_noun[:-1]
        capitals = {word for raw in self._question.capitalized for word in name_words(raw)}
        is_capital = np.array([self._tokens[at] in capitals or self._tokens[at].isdigit() for at in self._places], bool)
        opens_phrase = np.diff(self._places, prepend=-2) > 1
        phrases = (free & (opens_phrase | ~np.roll(free, 1, axis=1))).sum(axis=1)
        steps = np.array([sum(len(branch.steps) for branch in _distinct(trail.path)) for trail in trails])
        return {
            "name_words_unused": np.minimum((free & named).sum(axis=1), 3),
            "uses_every_name": ~(free & named).any(axis=1),
            "capitals_unused": np.minimum((free & is_capital).sum(axis=1), 3),
            "other_words": np.log1p(free.sum(axis=1)),
            "phrases_over_steps": np.clip(phrases - steps, 0, 4),
            "steps_over_phrases": np.maximum(steps - phrases, 0),
            "links_over_steps": np.clip((free & links).sum(axis=1) - steps, 0, 3),
        }

    def _of_words(self, trails: Sequence[Trail], free: Array, units: Array) -> dict[str, Array]:
        """Arrays here run over paths, then over the steps of each, then over the question's content words."""
        taken = [[step for branch in _distinct(trail.path) for step in branch.steps] for trail in trails]
        steps = list(dict.fromkeys(step for found in taken for step in found))
        numbers = {step: at for at, step in enumerate(steps)}
        at = _padded([[numbers[step] for step in found] for found in taken])
        matches, rows = self._matches([step.relation for step in steps]), np.arange(len(trails))
        is_step, main = at >= 0, np.array([len(trail.path.steps) for trail in trails])
        last, count = at[rows, main - 1], is_step.sum(axis=1)
        # One more column, which is never free, keeps every maximum defined.
        free = np.pad(free, ((0, 0), (0, 1)))
        merging = (units[:, None] == np.arange(len(units))) / np.bincount(units)[units][:, None]
        whole = _stacked([match.whole for match in matches]) @ merging
        sizes = np.bincount(units, minlength=len(units))
        for row, match in zip(whole, matches, strict=False):
            row[(sizes == len(match.parts)) & (match.parts.max(axis=0) @ merging > _SPELT)] = 1
        fit = whole[at] * free[:, None]
        support = fit.max(axis=2)
        parts = _stacked([np.resize(match.parts, (12, free.shape[1])) for match in matches])
        masks, mask_at = np.unique(free, axis=0, return_inverse=True)
        spelt = (parts[None] * masks[:, None, None, units]).max(axis=3).mean(axis=2)[mask_at.reshape(-1, 1), at]
        types, type_at = self._types(trails)
        types = types @ merging
        end_type = types[type_at[:, 0]]
        covered = np.maximum(fit.max(axis=1), types[type_at].max(axis=1) * free)
        missed = (np.maximum(whole.max(axis=0), types.max(axis=0)) - covered) * free
        focus = free & (np.cumsum(free, axis=1) == 1)
        for _ in range(2):
            focus |= free & np.roll(focus, 1, axis=1) & np.pad(np.diff(self._places, prepend=-2) == 1, (0, 1))
        best = np.maximum(whole.max(axis=0), 0.2)
        own, spare = _assigned(fit, free)
        relative = _assigned(fit * fit / best**2, free)[0]
        named_types = (types[type_at] * free[:, None]).max(axis=2)
        typed = own.copy()
        for step in range(main.max()):
            typed[:, step] = np.maximum(own[:, step], named_types[rows, np.maximum(main - 1 - step, 0)])
        inner, outer = self._extremes(trails, free)
        on_main = np.arange(at.shape[1]) < main[:, None]
        aligned, in_order = (self._aligned(trails, fit, main, order) for order in (True, False))
        agrees = self._agreement(trails, steps, matches, at)
        agreement = np.take_along_axis(agrees, fit.argmax(axis=2)[..., None], axis=2)[..., 0] * own * on_main
        directed = np.where(self._is_noun & (agrees < 0) & on_main[..., None], fit / 3, fit)
        forks = _padded([[int(fork) for fork in trail.forks] for trail in trails], at.shape[1]) > 0
        is_forward = np.array([step.is_forward for step in steps])[last]
        to_question = np.array([*(match.to_question for match in matches), 0])
        return {
            "words_covered": covered.sum(axis=1) / np.maximum(free.sum(axis=1), 1),
            "words_uncovered": np.log1p((np.maximum(0.6 - covered, 0) * free).sum(axis=1)),
            "least_covered": np.where(free, covered, 1).min(axis=1),
            "missed": np.minimum(missed.sum(axis=1), 3),
            "most_missed": missed.max(axis=1),
            "least_shared_support": np.where(is_step, support, 1).min(axis=1),
            "support": own.sum(axis=1),
            "mean_support": own.sum(axis=1) / count,
            "least_support": np.where(is_step, own, 1).min(axis=1),
            "first_support": own[:, 0],
            "last_support": own[rows, main - 1],
            "steps_without_word": (is_step & (own == 0)).sum(axis=1),
            "relative_support": relative.sum(axis=1),
            "least_relative_support": np.where(is_step, relative, 1).min(axis=1),
            "least_support_or_type": np.where(is_step, typed, 1).min(axis=1),
            "spare_words": np.log1p(spare.sum(axis=1)),
            "best_spare_word": (spare * (whole.max(axis=0) - types[type_at].max(axis=1))).max(axis=1),
            "inner_word_on_first": fit[rows, 0, inner],
            "inner_word_missed": whole.max(axis=0)[inner] * free[rows, inner] - fit[rows, 0, inner],
            "outer_word_on_last": np.maximum(whole[last], end_type)[rows, outer] * free[rows, outer],
            "outer_word_missed": (whole.max(axis=0) - np.maximum(whole[last], end_type))[rows, outer]
            * free[rows, outer],
            "focus_on_earlier_type": (types[type_at[:, 1:]].max(axis=1) * focus).max(axis=1)
            - (end_type * focus).max(axis=1),
            "focus_on_subject": (whole[last] * focus).max(axis=1) * ~is_forward,
            "asked_relation_missed": whole[:, -1].max() - np.maximum(whole[last, -1] * is_forward, end_type[:, -1]),
            "mean_spelt": spelt.sum(axis=1) / count,
            "least_spelt": np.where(is_step, spelt, 1).min(axis=1),
            "last_spelt": spelt[rows, main - 1],
            "aligned": aligned,
            "aligned_and_directed": self._aligned(trails, directed, main, True),
            "aligned_relatively": self._aligned(trails, (directed / best) ** 2, main, True),
            "nouns_missed": ((whole.max(axis=0) - directed.max(axis=1)) * free * self._is_noun).sum(axis=1),
            "nouns_spare": np.minimum((spare & self._is_noun).sum(axis=1), 3),
            "aligned_rightwards": in_order,
            "misaligned": (support * on_main).sum(axis=1) - np.maximum(aligned, in_order),
            "direction": agreement.sum(axis=1),
            "direction_at_forks": (agreement * forks).sum(axis=1),
            "wrong_way_at_first_fork": (agreement[:, 0] < -_CLEAR) & forks[:, 0],
            "right_way_at_first_fork": (agreement[:, 0] > _CLEAR) & forks[:, 0],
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

    def _extremes(self, trails: Sequence[Trail], free: Array) -> tuple[Array, Array]:
        """The first and the last free word, reading outwards."""
        by_anchor = {anchor: self._outwards(anchor, True) for anchor in self._anchors}
        orders, rows = np.array([by_anchor[trail.path.anchor] for trail in trails]), np.arange(len(trails))
        ordered = np.take_along_axis(free, orders, axis=1)
        return orders[rows, ordered.argmax(axis=1)], orders[rows, -1 - ordered[:, ::-1].argmax(axis=1)]

    def _outwards(self, anchor: Anchor, is_nested: bool) -> list[int]:
        """Rightwards and then leftwards. If nested, "where did the son of A's wife die" gives wife, son, die."""
        right = [at for at, place in enumerate(self._places) if place >= anchor.stop]
        left = [at for at, place in enumerate(self._places) if place < anchor.stop][::-1]
        owned = [n + 1 for n, at in enumerate(right) if self._tokens[self._places[at] - 1] == "s"]
        cut = max(owned, default=0) if is_nested else len(right)
        return [*right[:cut], *left, *right[cut:], len(self._places)]

    def _agreement(self, trails: Sequence[Trail], steps: Sequence[Step], matches: Sequence[Match], at: Array) -> Array:
        """1 where a step runs the way that the grammar around a word suggests, and -1 where it does not.

        "Who founded A" and "the founder of A" read `founded` backwards; "founded by A" and "did A found" do not.
        """
        tokens, places = self._tokens, np.append(self._places, 0)
        is_passive = np.array([tokens[place + 1] == "by" for place in places])
        is_before = places < np.array([trail.path.anchor.start for trail in trails])[:, None, None]
        names = [snake_case(step.relation) for step in steps]
        is_by = np.array([bool(_PASSIVE.search(name)) for name in names])[at, None]
        is_verb = np.array([bool(_VERB_LIKE.search(name)) for name in names])[at, None]
        is_inverse = np.array([match.is_inverse for match in matches])[at]
        is_noun = self._is_noun & (is_before | np.array([tokens[place - 1] == "s" for place in places]))
        expects_forward = np.where(is_noun, ~is_verb, ~is_before ^ is_passive ^ is_by) ^ is_inverse
        agrees = expects_forward == np.array([step.is_forward for step in steps])[at, None]
        is_symmetric = np.array([len(self._graph.sides(step)) == 2 for step in steps])[at, None]
        return np.where(agrees | is_symmetric, 1, -1)

    def _types(self, trails: Sequence[Trail]) -> tuple[Vector, Array]:
        """How each type fits each word, and the types along each path, from its end back."""
        nodes = list(dict.fromkeys(node for trail in trails for node in trail.stops))
        view, known = self._graph.view, self._graph.types(nodes)
        names: dict[Node, str] = {node: known[node] if isinstance(node, str) else node[0] for node in nodes}
        numbers = {name: at for at, name in enumerate(dict.fromkeys(names.values()))}
        labels = [Label(()) if name == "text" else type_label(view.ontology, name) for name in numbers]
        fits = _stacked([match.whole for match in self._wording.matches(labels)])
        return fits, _padded([[numbers[names[node]] for node in reversed(trail.stops)] for trail in trails])

    def _matches(self, relations: Sequence[str]) -> list[Match]:
        fresh = [name for name in dict.fromkeys(relations) if name not in self._relations]
        labels = [relation_label(self._graph.view.ontology, name) for name in fresh]
        self._relations.update(zip(fresh, self._wording.matches(labels), strict=True))
        return [self._relations[name] for name in relations]


def _distinct(path: Path) -> list[Path]:
    """The branches that need words of their own. "Who bought both A and B?" words two branches at once."""
    return [path, *(other for at, other in path.conditions if other.steps != path.steps[:at])]


def _assigned(fit: Array, free: Array) -> tuple[Array, Array]:
    """Each step's fit when the best pairs of a step and a word are made first, and the words that are left over."""
    left, spare, rows = fit + 0.01 * free[:, None] * fit.any(axis=2, keepdims=True), free.copy(), np.arange(len(fit))
    own = np.zeros(fit.shape[:2])
    for _ in range(fit.shape[1]):
        step, word = np.divmod(left.reshape(len(fit), -1).argmax(axis=1), fit.shape[2])
        best = left[rows, step, word]
        own[rows, step] += best
        spare[rows, word] &= best == 0
        left[rows, step], left[rows, :, word] = 0, 0
    return own, spare


def _padded(lists: Sequence[list[int]], width: int = 0) -> Array:
    width = width or max(map(len, lists))
    return np.array([found + [-1] * (width - len(found)) for found in lists])


def _stacked(arrays: Sequence[Vector]) -> Vector:
    """With zeros at the end, which is what the padding of `_padded` picks."""
    return np.maximum(np.array([*arrays, np.zeros_like(arrays[0])], np.float32), 0)
