"""A question with its pool of candidates, gathered once so that many weights can be tried on it."""

import random
from dataclasses import dataclass

from factloom.models.onnx import OnnxEmbedder
from factloom.operations.scoring import missed_documents, missed_evidence, squeezed
from factloom.query.view import View
from factloom.repository.setup import Setup
from factloom.repository.tables import Repository
from factloom.search.candidates import Candidates
from factloom.search.chains import default_weights, search_chains
from factloom.search.features import Features
from factloom.search.modes import find_passages, first_pool
from factloom.search.question import Question
from factloom.store.lance import Lance
from factloom.store.store import Store

TOP_K = 20
BASELINES = ("keyword", "vector", "fused")


@dataclass
class Case:
    row: dict
    characters: int
    features: Features
    baselines: dict

    def recall(self, hits):
        if "gold" in self.row:
            return 1 - len(missed_documents(self.row["gold"], (hit.row.document for hit in hits))) / len(
                self.row["gold"]
            )
        missed = missed_evidence(self.row["evidence"], (hit.row.text for hit in hits), self.characters)
        return 1 - len(missed) / len(self.row["evidence"])

    def hits(self, weights):
        return search_chains(self.features, weights, top_k=TOP_K, may_widen=False)

    def gold(self):
        """For each gold document or string, the members that hold it, the best match first."""
        members = sorted(self.features.pool.members, key=lambda member: -sum(member.term_scores))
        if "gold" in self.row:
            return [[member for member in members if member.row.document == id] for id in self.row["gold"]]
        found = [[m for m in members if squeezed(text) in squeezed(m.row.text)] for text in self.row["evidence"]]
        return [list(holders) for holders in dict.fromkeys(map(tuple, found))]


def sampled_questions(retrieval_set, arguments):
    """The same sample, in the same order, for each variant of a source."""
    rows = retrieval_set.questions(arguments.data)
    random.Random(1).shuffle(rows)
    return rows[: arguments.questions]


def gather_cases(retrieval_set, arguments):
    store = Store(retrieval_set.index(arguments).folder)
    view, lance = View(Repository(store.head()), {}), Lance(store)
    embedder = OnnxEmbedder(Setup.remembered(view.head).embedder)
    cases = []
    for row in sampled_questions(retrieval_set, arguments):
        candidates = Candidates(view, lance, embedder)
        case = Case(row, retrieval_set.characters, None, {})
        plain = Question(row["question"], view, embedder)
        case.baselines = {mode: case.recall(find_passages(plain, candidates, mode, TOP_K)) for mode in BASELINES}
        case.features = Features(first_pool(Question(row["question"], view, embedder, respell=True), candidates))
        search_chains(case.features, default_weights(), top_k=TOP_K)
        cases.append(case)
    return cases
