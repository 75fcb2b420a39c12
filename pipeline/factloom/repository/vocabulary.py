"""Load an index's vocabulary of relations, which is worked out once for each state of it."""

from factloom.core.caches import shared_cache
from factloom.core.records import digest
from factloom.graph.relations import Vocabulary
from factloom.repository.setup import ontology_of
from factloom.repository.tables import Draft, Repository

_STATE = "vocabulary"


def vocabulary_of(repo: Repository) -> Vocabulary:
    known = _known(repo.progress.recall(_STATE), repo.settings.recall("ontology"))
    return known[0] if known else _load(repo)[1]


def save_vocabulary(draft: Draft) -> Vocabulary:
    """Note in the draft that its relation names or alignments have changed."""
    state, vocabulary = _load(draft)
    draft.progress.remember(_STATE, state)
    return vocabulary


def _load(repo: Repository) -> tuple[str | None, Vocabulary]:
    live, alignments = {row.name: bool(row.interim) for row in repo.relations.all()}, repo.alignments.all()
    state = digest(live, alignments) if live or alignments else None
    known = _known(state, repo.settings.recall("ontology"))
    known[:] = known or [Vocabulary(ontology_of(repo), live, alignments)]
    return state, known[0]


@shared_cache(8)
def _known(state: str | None, ontology: str | None) -> list[Vocabulary]:
    """A place for the vocabulary whose rows have this hash."""
    return []
