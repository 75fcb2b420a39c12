"""Check every file of an index against its manifest."""

from factloom.errors import DamagedIndexError
from factloom.results import VerifyResult
from factloom.store.lance import Lance, LanceFault
from factloom.store.replies import ReplyCache
from factloom.store.store import Store
from factloom.store.tables import PASSAGES


def verify(store: Store) -> VerifyResult:
    try:
        head = store.head(check=False)
    except DamagedIndexError as error:
        return VerifyResult(ok=False, commit=None, files=0, problems=[str(error)])
    files = head.manifest.all_files
    problems = [str(fault) for file in files if (fault := store.files.fault(file, checksum=True))]
    if problems and not store.is_head(head.manifest):
        return verify(store)

    warnings = []
    if not problems:
        lance = Lance(store)
        try:
            lance.check(head)
        except LanceFault:
            problems.append(f"the search index {store.lance_folder} is damaged; `factloom rebuild` makes it again")
        if store.lance_lock_file.exists() and head.has_rows(PASSAGES) and not lance.marks(head):
            warnings.append(f"{store.lance_folder} is missing, which slows search; the next ingest makes it again")
    try:
        ReplyCache(store).check()
    except DamagedIndexError as error:
        problems.append(str(error))
    return VerifyResult(ok=not problems, commit=head.commit, files=len(files), problems=problems, warnings=warnings)
