"""`rebuild` and `recluster`: derive views again from a ledger that has not changed."""

from factloom.operations.remove import outcome
from factloom.repository.context import Context
from factloom.repository.erasure import resume_purge
from factloom.repository.tables import Repository
from factloom.results import IngestResult
from factloom.store.lance import Lance
from factloom.store.verify import salvaged_head
from factloom.update.change import Change
from factloom.update.commit import commit_and_index, commit_batch, index_for_search
from factloom.update.upgrade import open_writer, upgraded


def recluster(context: Context) -> IngestResult:
    writer = open_writer(context).connected()
    committed = commit_and_index(writer, lambda head: Change(action="recluster", recluster=True))
    return outcome(writer, committed, [])


def rebuild(context: Context) -> IngestResult:
    """Derive every view again from the ledger, and make the search index afresh."""
    salvaged = salvaged_head(context.store)
    writer = upgraded(context, lambda: Repository(salvaged_head(context.store))).connected()

    def plan(head: Repository) -> Change:
        return Change(
            action="rebuild",
            rows=(head.settings.remembering("rebuilt", head.commit + 1),),
            setup=writer.chosen(("embedder", "embedder_endpoint", "ontology")),
            rederive=True,
            recluster=not head.communities.find(parent=[""]),
        )

    committed = commit_batch(writer, plan)
    resume_purge(context.store)
    lance = Lance(context.store)
    with lance.locked():
        lance.drop()
    index_for_search(writer)
    lost = "damaged files were replaced, so entities and facts have new ids, and no history before this commit"
    return outcome(writer, committed, [lost] if salvaged.manifest.views_from > salvaged.commit else [])
