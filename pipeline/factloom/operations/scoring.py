"""The measures of retrieval and of answers, and their confidence intervals."""

import re
import string
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from factloom.results import Estimate

RECALL_DEPTH = 5
_RESAMPLES = 2_000


def missed_documents(gold: Sequence[str], documents: Iterable[str], depth: int = RECALL_DEPTH) -> list[str]:
    """The gold ids that are not among the first distinct documents. A row's bare id will do."""
    found = {name for id in list(dict.fromkeys(documents))[:depth] for name in id_spellings(id)}
    return [id for id in gold if id not in found]


def id_spellings(id: str) -> tuple[str, str]:
    return id, id.partition("#")[2] or id


def missed_evidence(evidence: Sequence[str], texts: Iterable[str], characters: int) -> list[str]:
    """The strings that the first so many characters of the passages do not hold, ignoring white space."""
    joined = squeezed("\n".join(texts)[:characters])
    return [text for text in evidence if squeezed(text) not in joined]


def squeezed(text: str) -> str:
    return "".join(text.split())


def answer_scores(answer: str, expected: Sequence[str]) -> tuple[float, float]:
    """Exact match and word F1 against the closest expected answer, without case, punctuation or articles."""
    said = _words(answer)

    def f1(wanted: list[str]) -> float:
        return 2 * (Counter(said) & Counter(wanted)).total() / max(1, len(said) + len(wanted))

    return float(any(said == _words(text) for text in expected)), max(f1(_words(text)) for text in expected)


def estimate(values: Sequence[float]) -> Estimate | None:
    """The mean, with a 95% bootstrap interval."""
    if not len(values):
        return None
    rng, sample = np.random.default_rng(0), np.array(values)
    means = [rng.choice(sample, len(sample)).mean() for _ in range(_RESAMPLES)]
    low, high = np.percentile(means, [2.5, 97.5])
    return Estimate(mean=float(sample.mean()), low=float(low), high=float(high))


def _words(text: str) -> list[str]:
    bare = re.sub(r"\[\d+\]", "", text).lower().translate(str.maketrans("", "", string.punctuation))
    return [word for word in bare.split() if word not in ("a", "an", "the")]
