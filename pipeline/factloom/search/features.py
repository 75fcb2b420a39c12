"""The features that score a passage as the next step of a chain. `configs/search.yaml` holds their weights."""

import numpy as np

from factloom.core.periods import Period, period_of
from factloom.core.records import grouped
from factloom.search.links import LINK_FEATURES, Links
from factloom.search.pool import Floats, Member, Pool

Chain = tuple[Member, ...]

_DAY = period_of("2000-01-01").stop - period_of("2000-01-01").start


class Features:
    def __init__(self, pool: Pool) -> None:
        self.pool, self.question = pool, pool.question
        self.links = Links(pool)
        self._rows: list[dict[str, float]] = []
        self._named: list[str] = []
        self._windows: list[list[float]] = []

    def of(self, chain: Chain) -> dict[str, Floats]:
        """Each feature, for every member of the pool."""
        self._refresh()
        if not chain:
            return self._own
        at = [member.at for member in chain]
        held = self._term_scores[at].max(axis=0)
        covered = {key for member in chain for key in member.reading.subjects}
        is_open = np.array([key not in covered for key in self._named])
        links = np.max([self.links.values(member) for member in chain], axis=0)
        return {
            **self._own,
            "named_subject": self._own["named_subject"] * is_open,
            "missing_terms": self._term_scores[:, held == 0].sum(axis=1),
            "gained_terms": np.maximum(self._term_scores - held, 0).sum(axis=1),
            "gained_clause": np.maximum(self._clause_cosines - self._clause_cosines[at].max(axis=0), 0).max(axis=1),
            "gained_match": np.maximum(self._clause_matches - self._clause_matches[at].max(axis=0), 0).max(axis=1),
            "cosine_to_last": self._vectors @ self._vectors[at[-1]],
            "other_document_if_long": self._long * ~np.isin(self._documents, self._documents[at]),
            "shared_name_if_short": (1 - self._long) * links[:, LINK_FEATURES.index("shared_name")],
            **dict(zip(LINK_FEATURES, links.T, strict=True)),
        }

    def of_stopping(self, chain: Chain) -> dict[str, float]:
        question = self.question
        return {
            "bias": 1,
            "chain_length": len(chain),
            "has_hopped": len(chain) > 1,
            "question_length": min(len(question.weights), 25) / 10,
            "covered": question.share({term for member in chain for term in member.reading.terms}),
            "best_cosine": float(self._own["cosine"].max()),
            "long_documents": self._long,
        }

    def _refresh(self) -> None:
        members, question = self.pool.members, self.question
        if len(self._rows) == len(members):
            return
        new = members[len(self._rows) :]
        question.statistics.load(term for member in new for term in member.reading.title_terms)
        self._named += [max(sorted(m.reading.subjects & question.subjects.keys()), key=len, default="") for m in new]
        clauses = question.clause_weights or [question.weights]
        self._windows += [[member.reading.best_window(weights) for weights in clauses] for member in new]
        self._rows += [self._alone(member) for member in new]

        scores = np.array([member.term_scores for member in members]).reshape(len(members), -1)
        self._term_scores = _over_best(scores, scores.sum(axis=1))
        self._vectors = np.array([member.vector for member in members], dtype=np.float64)
        self._clause_cosines = self._vectors @ question.clause_vectors.T
        clause_scores = scores @ question.clause_terms
        windows = np.array(self._windows)
        self._clause_matches = windows / np.maximum(windows.max(axis=0), 1e-9)
        cosines = self._vectors @ question.vector
        self._documents = np.zeros(len(members))
        bm25 = self._term_scores.sum(axis=1)
        document_terms, document_cosine = np.zeros(len(members)), np.zeros(len(members))
        for number, at in enumerate(grouped(range(len(members)), lambda at: members[at].row.document).values()):
            self._documents[at] = number
            document_terms[at] = (
                self._term_scores[at].max(axis=0).sum() if len(at) > 1 else self._term_scores[at[0]].sum()
            )
            document_cosine[at] = cosines[at].max()
        self._own = {
            **{name: np.array([row[name] for row in self._rows]) for name in self._rows[0]},
            "bm25": bm25,
            "cosine": cosines,
            "clause_bm25": (clause_scores / np.maximum(clause_scores.max(axis=0), 1e-9)).max(axis=1),
            "clause_match": self._clause_matches.max(axis=1),
            "clause_cosine": self._clause_cosines.max(axis=1),
            "document_bm25": _over_best(document_terms, document_terms),
            "document_cosine": document_cosine,
        }
        # Where passages are parts of long documents, a title says less of each, and its own wording more.
        self._long = float(np.mean([member.in_long_document for member in members]))
        self._own |= {f"{name}_if_long": self._long * self._own[name] for name in ("local_match", "clause_bm25")}

    def _alone(self, member: Member) -> dict[str, float]:
        """The features that depend on neither the chain nor the rest of the pool."""
        question, reading, period = self.question, member.reading, self.question.period
        named = [question.specificities[id] for id in member.entities & question.entities.keys()]
        asked = [
            question.relation_share(f) for f in member.facts if not question.entities.keys().isdisjoint(f.entities)
        ]
        years = question.years
        near = period and Period(period.period.start - _DAY, period.period.stop + 7 * _DAY)
        is_dated_then = bool(near and member.date and question.names_a_day and period_of(member.date).overlaps(near))
        in_period = bool(years) and any(years[0] <= year <= years[-1] for year in reading.years)
        return {
            "named_subject": question.subjects.get(self._named[member.at], 0.0),
            "title_in_question": self.links.title_share(member, question.weights),
            "named_entity": max(named, default=0.0),
            "named_topic": question.specificities.get(member.topic or "", 0.0),
            "asked_fact": max(asked, default=0.0),
            "local_match": reading.best_window(question.weights) / question.total_weight,
            "time_match": max(is_dated_then, (bool(years) and years[0] in reading.years) / 2 + in_period / 2),
        }


def _over_best(values: Floats, totals: Floats) -> Floats:
    return values / max(float(totals.max()), 1e-9)
