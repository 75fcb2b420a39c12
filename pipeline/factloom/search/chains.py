"""Local search: beam search over chains of passages, each reached through a name in the ones before it."""

from collections import defaultdict
from functools import cache
from typing import NamedTuple

import numpy as np

from factloom.core.records import PassageRow
from factloom.core.resources import packaged, read_yaml
from factloom.search.features import Chain, Features
from factloom.search.pool import Floats, Member, Pool
from factloom.text.terms import terms

Weights = dict[str, dict[str, float]]

_WIDTH, _DEPTH = 6, 4
_NEGLIGIBLE = 0.01
_WORTH_A_SEARCH = 0.2
_FOLLOW_UP_HITS = 20


class Hit(NamedTuple):
    row: PassageRow
    score: float
    via: list[str]


@cache
def default_weights() -> Weights:
    return read_yaml(packaged("configs") / "search.yaml")


def search_chains(features: Features, weights: Weights, *, top_k: int, may_widen: bool = True) -> list[Hit]:
    """A passage's score is its probability at each step, summed. Stopping discounts the later steps."""
    pool = features.pool
    scores: dict[Member, float] = defaultdict(float)
    best_chain: dict[Member, tuple[float, Chain]] = {}
    beam: list[tuple[float, Chain]] = [(1.0, ())]
    for _ in range(_DEPTH if pool.members else 0):
        if may_widen:
            widen(pool, beam)
        extended: dict[frozenset[Member], tuple[float, Chain]] = {}
        for probability, chain in beam:
            shares = probability * _next_step(features, chain, weights)
            for rank, at in enumerate(np.argsort(-shares, kind="stable")[: 4 * _WIDTH if chain else None]):
                member, share = pool.members[at], float(shares[at])
                if member in chain:
                    continue
                scores[member] += share
                if share > best_chain.get(member, (-1,))[0]:
                    best_chain[member] = share, (*chain, member)
                if rank < _WIDTH and share > _NEGLIGIBLE:
                    # The same passages in another order are the same chain.
                    total, first = extended.get(frozenset((*chain, member)), (0.0, (*chain, member)))
                    extended[frozenset(first)] = total + share, first
        beam = sorted(extended.values(), key=lambda entry: -entry[0])[:_WIDTH]

    return [
        Hit(member.row, score, features.links.via(best_chain[member][1]))
        for member, score in sorted(scores.items(), key=lambda item: -item[1])[:top_k]
    ]


def widen(pool: Pool, beam: list[tuple[float, Chain]]) -> None:
    """Add what the chains could lead to: by their names, and by those names with the terms that they lack."""
    question, follow_ups = pool.question, []
    for probability, chain in beam:
        missing = {t: w for t, w in question.weights.items() if not any(t in member.reading.terms for member in chain)}
        if chain and missing and probability > _WORTH_A_SEARCH:
            names = (entity.name for _, entity in pool.names_in(chain[-1]))
            linking = {term: question.statistics.idf(term) for name in names for term in terms(name)}
            follow_ups.append(linking | missing)
            pool.candidates.expect(PassageRow, follow_ups[-1], _FOLLOW_UP_HITS)
    pool.expand(chain[-1] for _, chain in beam if chain)
    pool.add(row for weights in follow_ups for row in pool.candidates.matching(PassageRow, weights, _FOLLOW_UP_HITS))


def _next_step(features: Features, chain: Chain, weights: Weights) -> Floats:
    """Each member's probability of coming next. What is left over is the probability that the chain stops."""
    values = features.of(chain)
    scores: Floats = np.sum([w * values[name] for name, w in weights["later" if chain else "first"].items()], axis=0)
    scores[[member.at for member in chain]] = -np.inf
    stopping = features.of_stopping(chain) if chain else None
    stop = sum(weight * stopping[name] for name, weight in weights["stop"].items()) if stopping else -np.inf
    odds = np.exp(np.append(scores, stop) - max(scores.max(), stop))
    return np.asarray(odds[:-1] / odds.sum())
