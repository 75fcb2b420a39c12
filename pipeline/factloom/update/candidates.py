"""Choose the merge candidates that an update puts to the model, at a cost that follows the size of the update."""

from collections.abc import Collection, Sequence
from contextlib import suppress

from factloom.core.records import EntityRow, grouped, in_parts
from factloom.graph.likeness import WORTH_A_CALL, respellings
from factloom.graph.profiles import is_structured
from factloom.repository.joins import sampled_forms
from factloom.repository.lookalikes import lookalike_pairs, rival_pairs
from factloom.repository.merge_candidates import MergeCandidate, ambiguous_pairs, distinct, unsettled
from factloom.repository.tables import Repository
from factloom.store.lance import Lance, LanceFault, Mark
from factloom.text.subjects import embedded_text
from factloom.text.terms import terms

# An update judges about one pair for every three passages that it brings, and up to 50 more.
_PAIRS_FOR_A_PASSAGE, _MORE_PAIRS = 0.35, 50
# Of those 50, a small update spends on look-alikes only this many, and one for each passage.
_FEWEST_LOOKALIKES = 4
# One search of LanceDB takes about as long as loading and comparing this many entities.
_ENTITIES_WORTH_A_SEARCH = 50
_PROPOSED = 8
_VECTORS_IN_A_SEARCH = 32
_MOST_NEIGHBOURS = 30


def candidates_to_judge(repo: Repository, since: int, lance: Lance) -> list[MergeCandidate]:
    """The unsettled pairs that include an entity which changed after a commit.

    Look-alikes that end each other's facts come first, and are never left out. Namesakes and short names follow, and
    then the other look-alikes, as far as the cap allows. `review` lists the rest.
    """
    changes = repo.entities.changes(since)
    if not (changed := {new.id: new for _, new in changes if new and not is_structured(new)}):
        return []
    renamed = [new for old, new in changes if new and new.id in changed and (not old or old.keys != new.keys)]
    rivals = [c for c in rival_pairs(repo, repo.facts.new_since(since)) if c.entities & changed.keys()]
    alike = lookalike_pairs(repo, _surroundings(repo, changed.values(), renamed, lance), changed)
    passages = sum(len(document.passages) for document in repo.documents.new_since(since))
    share = round(_PAIRS_FOR_A_PASSAGE * passages)

    chosen = unsettled(repo, rivals, with_unsure=False)
    for candidates, cap in (
        (ambiguous_pairs(repo, changed.values()), share + _MORE_PAIRS),
        ([c for c in alike if c.score >= WORTH_A_CALL], share + min(_MORE_PAIRS, _FEWEST_LOOKALIKES + passages)),
    ):
        chosen = distinct([*chosen, *unsettled(repo, candidates, with_unsure=False)])[: max(cap, len(chosen))]
    return chosen


def _surroundings(
    repo: Repository, changed: Collection[EntityRow], renamed: Sequence[EntityRow], lance: Lance
) -> Collection[EntityRow]:
    """The changed entities and those that may look like them. That is all of them only where it is cheaper."""
    indexed = lance.marks(repo.snapshot).get(repo.entities.table.name, Mark())
    if indexed.rows <= _ENTITIES_WORTH_A_SEARCH * len(renamed):
        return repo.entities.all()
    keys = {variant for entity in renamed for key in entity.keys for variant in respellings(key)}
    ids = {form.entity for form in sampled_forms(repo, keys | _two_steps_from(repo, changed))}
    # What a damaged search index would have proposed is left to `review`.
    with suppress(LanceFault):
        ids |= _proposed(repo, renamed, lance)
    return {*changed, *repo.entities.new_since(indexed.commit), *repo.entities.get(ids).values()}


def _proposed(repo: Repository, entities: Sequence[EntityRow], lance: Lance) -> set[str]:
    table = repo.entities.table
    vectors = repo.vectors(repo.settings.recall("embedder"), EntityRow, list(map(embedded_text, entities)))
    ids = {
        id for part in in_parts(vectors.values(), _VECTORS_IN_A_SEARCH) for id in lance.nearest(table, part, _PROPOSED)
    }
    for words in filter(None, (terms(entity.name) for entity in entities)):
        ids.update(lance.matching(table, words, _PROPOSED))
    return ids


def _two_steps_from(repo: Repository, entities: Collection[EntityRow]) -> set[str]:
    """The keys that share a neighbour with these entities. A name with many neighbours is not followed."""
    keys = {key for entity in entities for key in entity.keys}
    for _ in range(2):
        blocks = grouped(sampled_forms(repo, keys), lambda form: form.key).values()
        around = ({key for form in forms for key in form.neighbours} for forms in blocks)
        keys = {key for neighbours in around if len(neighbours) <= _MOST_NEIGHBOURS for key in neighbours}
    return keys
