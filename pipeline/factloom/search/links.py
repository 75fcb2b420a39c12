"""How one passage leads to another: by a name, a subject or a fact."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from factloom.search.pool import Floats, Member, Pool
from factloom.text.names import is_keyed
from factloom.text.terms import terms


class Link(NamedTuple):
    """A passage's subject is its title or opening name. Its topic is the entity that most of its facts are about."""

    mentions_subject: float = 0
    subject_sentence: float = 0
    shared_name: float = 0
    name_sentence: float = 0
    mentions_chain_subject: float = 0
    title_in_chain: float = 0
    mentions_topic: float = 0
    fact_link: float = 0
    asked_link: float = 0
    onward_fact: float = 0
    anchored_link: float = 0
    via: str | None = None


LINK_FEATURES = Link._fields[:-1]
_NO_LINK = Link()


class _Lead(NamedTuple):
    """A name in a passage that could lead on. `asked` is how well its fact's relation matches the question."""

    id: str
    name: str
    words: str
    specificity: float
    sentence: float
    asked: float | None
    anchored: float


class Links:
    def __init__(self, pool: Pool) -> None:
        self._pool, self._question = pool, pool.question
        self._links: dict[Member, list[Link]] = {}
        self._values: dict[Member, Floats] = {}

    def values(self, source: Member) -> Floats:
        """The link features from one member to every member."""
        links = self._links.setdefault(source, [])
        if targets := self._pool.members[len(links) :]:
            leads = self._leads(source)
            subjects = [f" {key} " for key in source.reading.subjects if f" {key} " not in self._question.words]
            # Most pairs share nothing, which sets tell much sooner than the features do.
            ids, words = {lead.id for lead in leads}, {word for text in subjects for word in text.split()[-1:]}
            words |= {lead.words.split()[-1] for lead in leads}
            terms, phrases = source.reading.terms.keys(), source.reading.phrases.keys()
            links += [
                _NO_LINK
                if ids.isdisjoint(target.entities)
                and words.isdisjoint(target.reading.vocabulary)
                and terms.isdisjoint(target.reading.title_terms)
                and phrases.isdisjoint(target.reading.subjects)
                else self._link(source, leads, subjects, target)
                for target in targets
            ]
            values = np.zeros((len(links), len(LINK_FEATURES)))
            linked = [at for at, link in enumerate(links) if link is not _NO_LINK]
            values[linked] = np.reshape([links[at][:-1] for at in linked], (-1, len(LINK_FEATURES)))
            self._values[source] = values
        return self._values[source]

    def via(self, chain: tuple[Member, ...]) -> list[str]:
        """The names that led to a chain's last passage, traced back for as long as there is a link."""
        *earlier, last = chain
        links = {at: link for at, member in enumerate(earlier) if (link := self._links[member][last.at]).via}
        if not links:
            return [entity.name for entity in self._question.entities.values() if entity.id in last.entities]
        at = max(links, key=lambda at: links[at].mentions_subject + links[at].shared_name)
        return list(dict.fromkeys(filter(None, [*self.via(chain[: at + 1]), links[at].via])))

    def title_share(self, member: Member, held: Mapping[str, float]) -> float:
        if held.keys().isdisjoint(member.reading.title_terms):
            return 0.0
        idfs = {term: self._question.statistics.idf(term) for term in member.reading.title_terms}
        return (sum(idf for term, idf in idfs.items() if term in held) / sum(idfs.values())) ** 2

    def _leads(self, source: Member) -> list[_Lead]:
        question, reading = self._question, source.reading
        # How much of the question a fact covers, with its relation and the name at its other end.
        names = self._pool.view.repo.entities.get(id for fact in source.facts for id in fact.entities)
        anchored: dict[str, float] = {}
        for fact in (fact for fact in source.facts if not fact.value_type):
            for lead, other in (fact.entities, fact.entities[::-1]):
                share = question.relation_share(fact) + question.share(terms(names[other].name))
                anchored[lead] = max(anchored.get(lead, 0.0), share)
        leads = []
        for specificity, entity in self._pool.names_in(source):
            sentences = [reading.phrases[key] for key in entity.keys if key in reading.phrases]
            match = max((question.share(reading.sentence_terms[at]) for at in sentences), default=0.0)
            asked = max((question.relation_share(f) for f in source.facts if entity.id in f.entities), default=None)
            leads.append(
                _Lead(
                    entity.id,
                    entity.name,
                    f" {max(entity.keys, key=lambda key: (not is_keyed(key), len(key)))} ",
                    specificity,
                    match,
                    asked,
                    anchored.get(entity.id, 0.0),
                )
            )
        return leads

    def _link(self, source: Member, leads: list[_Lead], subjects: list[str], target: Member) -> Link:
        here, there, question = source.reading, target.reading, self._question
        if source.row.document == target.row.document:
            return _NO_LINK
        words, entities = there.words, target.entities
        shared = [lead for lead in leads if lead.id in entities or lead.words in words]
        sentences = [
            here.phrases[key] for key in there.subjects if key in here.phrases and f" {key} " not in question.words
        ]
        about = Link(
            mentions_subject=bool(sentences),
            subject_sentence=question.share(here.sentence_terms[min(sentences)]) if sentences else 0,
            mentions_chain_subject=any(subject in words for subject in subjects),
            title_in_chain=self.title_share(target, here.terms),
            via=target.row.title if sentences else None,
        )
        if not shared:
            return about
        onward = [
            (lead.specificity, question.relation_share(fact, here.terms))
            for lead in shared
            if lead.asked is not None
            for fact in target.facts
            if lead.id in fact.entities
        ]
        return about._replace(
            shared_name=shared[0].specificity ** 2,
            name_sentence=max(lead.specificity * lead.sentence for lead in shared),
            mentions_topic=max((lead.specificity for lead in shared if lead.id == target.topic), default=0),
            fact_link=max((specificity**2 for specificity, _ in onward), default=0),
            asked_link=max(lead.specificity * bool(lead.asked) for lead in shared),
            onward_fact=max((specificity * bool(asked) for specificity, asked in onward), default=0),
            anchored_link=max(lead.specificity * min(1, 3 * lead.anchored) for lead in shared),
            via=shared[0].name,
        )
