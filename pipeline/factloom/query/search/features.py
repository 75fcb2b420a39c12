"""The features that score a passage as the next step of a chain. `configs/search.yaml` holds their weights."""

from typing import NamedTuple

import numpy as np

from factloom.query.search.pool import Floats, Member, Pool

Chain = tuple[Member, ...]


class Link(NamedTuple):
    """How one passage leads to another, and through which name."""

    mentions_subject: float = 0
    subject_sentence: float = 0
    shared_name: float = 0
    mentions_chain_subject: float = 0
    title_in_chain: float = 0
    via: str | None = None


_LINK_FEATURES = Link._fields[:-1]


class Features:
    def __init__(self, pool: Pool) -> None:
        self.pool, self.question = pool, pool.question
        self._links: dict[Member, list[Link]] = {}
        self._link_values: dict[Member, Floats] = {}
        self._own: dict[str, Floats] = {}
        self._size = 0

    def of(self, chain: Chain) -> dict[str, Floats]:
        """Each feature, for every member of the pool."""
        self._refresh()
        if not chain:
            return self._own
        held = self._term_scores[[member.at for member in chain]].max(axis=0)
        covered = {key for member in chain for key in member.reading.subjects}
        is_open = np.array([key not in covered for key in self._named])
        links = np.max([self._link_array(member) for member in chain], axis=0)
        return {
            **self._own,
            "named_subject": self._own["named_subject"] * is_open,
            "named_subject_words": self._own["named_subject_words"] * is_open,
            "missing_terms": self._term_scores[:, held == 0].sum(axis=1),
            "gained_terms": np.maximum(self._term_scores - held, 0).sum(axis=1),
            **dict(zip(_LINK_FEATURES, links.T, strict=True)),
            "cosine_to_last": self._vectors @ self._vectors[chain[-1].at],
        }

    def of_stopping(self, chain: Chain) -> dict[str, float]:
        return {
            "bias": 1,
            "chain_length": len(chain),
            "question_length": min(len(self.question.weights), 20) / 10,
            "covered": self.question.share({term for member in chain for term in member.reading.terms}),
        }

    def via(self, chain: Chain) -> list[str]:
        """The names that joined each passage of a chain to the earlier ones."""
        names = []
        for length in range(1, len(chain)):
            links = [self._links[member][chain[length].at] for member in chain[:length]]
            names.append(max(links, key=lambda link: link.mentions_subject + link.shared_name).via)
        return list(dict.fromkeys(filter(None, names)))

    def _refresh(self) -> None:
        members, question = self.pool.members, self.question
        if self._size == len(members):
            return
        self._size = len(members)
        question.statistics.load(term for member in members for term in member.reading.title_terms)
        scores = np.array([member.term_scores for member in members]).reshape(len(members), -1)
        self._term_scores = scores / max(scores.sum(axis=1).max(), 1e-9)
        self._vectors = np.array([member.vector for member in members], dtype=np.float64)
        self._named = [max(sorted(m.reading.subjects & question.subjects.keys()), key=len, default="") for m in members]
        self._own = {
            "bm25": self._term_scores.sum(axis=1),
            "cosine": self._vectors @ question.vector,
            "named_subject": np.array([question.subjects.get(key, 0.0) for key in self._named]),
            "named_subject_words": np.array([min(len(key.split()), 4) / 4 for key in self._named]),
            "title_in_question": np.array([self._title_share(member, question.weights) for member in members]),
        }

    def _title_share(self, member: Member, held: dict[str, float] | dict[str, int]) -> float:
        title = member.reading.title_terms
        if held.keys().isdisjoint(title):
            return 0.0
        idf = self.question.statistics.idf
        return (sum(idf(term) for term in title if term in held) / sum(map(idf, title))) ** 2

    def _link_array(self, source: Member) -> Floats:
        links = self._links.setdefault(source, [])
        if len(links) < self._size:
            links += [self._link(source, target) for target in self.pool.members[len(links) :]]
            self._link_values[source] = np.array([link[:-1] for link in links])
        return self._link_values[source]

    def _link(self, source: Member, target: Member) -> Link:
        here, there, asked = source.reading, target.reading, self.question.words
        shared, via = 0.0, None
        for specificity, entity in self.pool.names_in(source):
            if entity.id in target.entities or f" {entity.keys[0]} " in there.words:
                shared, via = specificity**2, entity.name
                break
        if source.row.document == target.row.document:
            return Link(shared_name=shared, via=via)
        sentences = [here.phrases[key] for key in there.subjects if key in here.phrases and f" {key} " not in asked]
        return Link(
            mentions_subject=bool(sentences),
            subject_sentence=self.question.share(here.sentence_terms[min(sentences)]) if sentences else 0,
            shared_name=shared,
            mentions_chain_subject=any(f" {key} " in there.words and f" {key} " not in asked for key in here.subjects),
            title_in_chain=self._title_share(target, here.terms),
            via=via or (target.row.title if sentences else None),
        )
