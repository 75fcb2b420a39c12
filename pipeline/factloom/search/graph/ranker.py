"""The learned model: a network with one hidden layer, which gives each path its chance of answering the question."""

import json
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

import numpy as np

from factloom.core.resources import packaged
from factloom.search.graph.features import Array


class Ranker(NamedTuple):
    """`inputs` has a row for each of `features`: its direct weight, and then one for each hidden unit."""

    features: list[str]
    inputs: Array
    biases: Array
    outputs: Array

    def logits(self, matrix: Array) -> Array:
        sums = matrix @ self.inputs + self.biases
        return np.asarray(sums[:, 0] + np.tanh(sums[:, 1:]) @ self.outputs)

    def chances(self, features: Mapping[str, Array]) -> Array:
        """They sum to less than 1. The rest is the chance that no path answers, whose logit is 0."""
        logits = self.logits(np.column_stack([features[name] for name in self.features]))
        return np.asarray(np.exp(logits - np.logaddexp.reduce(logits, initial=0.0)))


@cache
def default_ranker() -> Ranker:
    stored = json.loads((packaged("configs") / "graph-search.json").read_bytes())
    inputs = stored["inputs"]
    return Ranker(list(inputs), np.array([*inputs.values()]), np.array(stored["biases"]), np.array(stored["outputs"]))
