"""Load facts with their source sentences, and check that a report still rests on what is there."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from factloom.core.records import CommunityRow, EvidenceRow, FactRow, grouped, in_parts
from factloom.graph.excerpts import Excerpt, triple_of
from factloom.graph.summarize import leading_facts
from factloom.graph.wording import quotation
from factloom.repository.joins import facts_of, members_of, source_texts
from factloom.repository.tables import Repository

KeepFacts = Callable[[list[FactRow]], list[FactRow]]
KeepEvidence = Callable[[list[EvidenceRow]], list[EvidenceRow]]

_READABLE_QUOTE_LENGTH = 120
_FACTS_AT_ONCE = 20_000


def leading_excerpts(
    repo: Repository,
    communities: Sequence[CommunityRow],
    keep_facts: KeepFacts = list,
    keep_evidence: KeepEvidence = list,
) -> dict[str, list[Excerpt]]:
    """The clearest excerpt of each of the facts that a quoted report is made from."""
    members = {id: set(entities) for id, entities in members_of(repo, communities).items()}
    around = facts_around(repo, members, keep_facts)
    leading = {id: leading_facts(entities, around[id]) for id, entities in members.items()}
    facts = list({fact for chosen in leading.values() for fact in chosen})
    best = {
        id: found[0]
        for part in in_parts(facts, _FACTS_AT_ONCE)
        for id, found in excerpts_of(repo, part, keep_evidence).items()
    }
    return {id: [best[fact.id] for fact in chosen] for id, chosen in leading.items()}


def facts_around(
    repo: Repository, members: Mapping[str, Collection[str]], keep: KeepFacts = list
) -> dict[str, set[FactRow]]:
    """For each group of entities, the facts of any kind that have one of them at an end."""
    facts = keep(facts_of(repo, {entity for entities in members.values() for entity in entities}))
    by_entity = grouped(((entity, fact) for fact in facts for entity in fact.entities), lambda pair: pair[0])
    return {
        id: {fact for entity in entities for _, fact in by_entity.get(entity, ())} for id, entities in members.items()
    }


def excerpts_of(
    repo: Repository, facts: Collection[FactRow], keep: KeepEvidence = list, *, described: bool = False
) -> dict[str, list[Excerpt]]:
    """Each fact with each piece of its evidence: the fullest statement first, or else the most readable sentence."""
    entities = repo.entities.get(entity for fact in facts for entity in fact.entities)
    texts = source_texts(repo, keep(repo.evidence.find(fact=(fact.id for fact in facts))))
    evidence = grouped(texts, lambda row: row.fact)
    # A description comes from the document that is quoted, so that it goes when that is removed or filtered out.
    forms = repo.forms.find(document=(row.document for row in texts)) if described else []
    descriptions = {(form.document, form.entity): form.description for form in sorted(forms, key=lambda f: f.mentions)}

    def excerpts(fact: FactRow) -> Iterable[Excerpt]:
        names = tuple(entities[id].name for id in fact.entities)
        for row in evidence.get(fact.id, ()):
            about = tuple(descriptions.get((row.document, id), "") for id in fact.entities) if described else ()
            yield Excerpt(fact, row, triple_of(fact, names), names, quotation(texts[row]), about)

    def awkwardness(excerpt: Excerpt) -> tuple[bool, int, int, int, str]:
        row, fact = excerpt.evidence, excerpt.fact
        is_outdated = bool(row.wording) and row.valid_to != fact.valid_to
        distance = abs(len(excerpt.quote) - _READABLE_QUOTE_LENGTH)
        return is_outdated or not row.wording, -len(row.wording), excerpt.unnamed, distance, excerpt.quote

    return {fact.id: sorted(excerpts(fact), key=awkwardness) for fact in facts}


def borne_out(repo: Repository, facts: Collection[FactRow], keep: KeepEvidence = list) -> set[tuple[str, str]]:
    """Every pair of a fact's id and a basis that these facts' evidence supports."""
    found = excerpts_of(repo, facts, keep, described=True)
    return {(id, basis) for id, excerpts in found.items() for excerpt in excerpts for basis in excerpt.bases}
