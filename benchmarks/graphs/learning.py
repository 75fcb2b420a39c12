"""Fit the path ranker. The loss is that of not picking a path with the right ends, or "none" where no path has them."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from factloom.search.graph.ranker import Ranker

HIDDEN, NETWORKS, PENALTY, HARDEST = 8, 3, 0.003, 50


class Example(NamedTuple):
    """The features of each path that a question's search found, and whether its ends are the answer."""

    matrix: np.ndarray
    is_right: np.ndarray


def fit(example_sets, names):
    """Each set counts equally. A linear model on a sample of the wrong paths picks those that the network is shown."""
    rng = np.random.default_rng(0)
    sampled = [
        [kept(e, rng.random(len(e.matrix)) - e.matrix[:, names.index("missed")]) for e in s] for s in example_sets
    ]
    linear = minimized(sampled, names, 0)
    hardest = [[kept(e, linear.logits(e.matrix)) for e in examples] for examples in example_sets]
    return averaged([minimized(hardest, names, HIDDEN, seed) for seed in range(NETWORKS)])


def averaged(rankers):
    """One network whose logit is the mean of theirs. A single one depends much on where its fit started."""
    inputs = [np.mean([r.inputs[:, :1] for r in rankers], axis=0), *(r.inputs[:, 1:] for r in rankers)]
    biases = [np.mean([r.biases[:1] for r in rankers], axis=0), *(r.biases[1:] for r in rankers)]
    outputs = [r.outputs / len(rankers) for r in rankers]
    return Ranker(rankers[0].features, *(np.hstack(parts).round(3) for parts in (inputs, biases, outputs)))


def kept(example, scores):
    rows = example.is_right.copy()
    rows[np.argsort(-scores)[:HARDEST]] = True
    # Some easy ones too, or nothing would teach the network that they are wrong.
    rows[:: max(1, len(rows) // 6)] = True
    return Example(example.matrix[rows], example.is_right[rows])


def minimized(example_sets, names, hidden, seed=0):
    examples = [example for found in example_sets for example in found]
    importance = np.array([1 / len(found) / len(example_sets) for found in example_sets for _ in found])
    matrix, is_right = (np.concatenate(part) for part in zip(*examples, strict=True))
    mean, spread = matrix.mean(axis=0), matrix.std(axis=0) + 0.05
    scaled = np.column_stack([(matrix - mean) / spread, np.ones(len(matrix))]).astype(np.float32)
    lengths = np.array([len(example.matrix) for example in examples])
    starts, has_none = np.cumsum(lengths) - lengths, np.array([not example.is_right.any() for example in examples])

    def unpacked(vector):
        return vector[hidden:].reshape(-1, hidden + 1), vector[:hidden]

    def loss(vector):
        inputs, outputs = unpacked(vector.astype(np.float32))
        sums = scaled @ inputs
        units = np.tanh(sums[:, 1:])
        odds = np.exp(np.clip((sums[:, 0] + units @ outputs).astype(np.float64), -200, 200))
        every, right = np.add.reduceat(odds, starts) + 1, np.add.reduceat(odds * is_right, starts) + has_none
        slope = odds * (np.repeat(importance / every, lengths) - is_right * np.repeat(importance / right, lengths))
        slope = np.where(abs(slope) < 1e-15, 0, slope).astype(np.float32)
        back = np.column_stack([slope, slope[:, None] * outputs * (1 - units * units)])
        gradient = np.concatenate([slope @ units, (scaled.T @ back).ravel()])
        return importance @ np.log(every / right) + PENALTY * vector @ vector, gradient + 2 * PENALTY * vector

    start = np.random.default_rng(seed).normal(0, 0.1, hidden + (len(names) + 1) * (hidden + 1))
    inputs, outputs = unpacked(minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 80}).x)
    weights = inputs[:-1] / spread[:, None]
    return Ranker(names, weights.round(3), (inputs[-1] - mean @ weights).round(3), outputs.round(3))
