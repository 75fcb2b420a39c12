"""The words that a question may use for a relation."""

from factloom.core.caches import shared_cache
from factloom.core.ontology import Ontology, Relation
from factloom.text.terms import terms


def relation_terms(ontology: Ontology, relation: str) -> frozenset[str]:
    return _terms(relation, ontology.relation(relation))


@shared_cache(20_000)
def _terms(name: str, relation: Relation) -> frozenset[str]:
    return frozenset(terms(" ".join([name, *relation.synonyms, *relation.inverses, *relation.words]).replace("_", " ")))
