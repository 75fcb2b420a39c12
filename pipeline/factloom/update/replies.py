"""The replies that one command pays for, and when the cache may forget them."""

from collections.abc import Callable, Sequence
from threading import Thread

from factloom.core.records import commit_id, digest
from factloom.models.chat import Cache, Reply
from factloom.models.remote import UNCOMMITTED_VECTORS
from factloom.repository.log import PURGE
from factloom.repository.tables import Repository
from factloom.store.lance import preload
from factloom.store.opening import open_replies
from factloom.store.store import Store

# A run this long will need LanceDB. Importing it any sooner would hold up the first calls.
_REPLIES_BEFORE_PRELOAD = 32


class PaidReplies:
    def __init__(self, store: Store, first_commit: int) -> None:
        self._replies, self._first_commit = open_replies(store), first_commit
        self.cache = Cache(self._replies.prepare, self._replies.get, self._replies.holds, self._keep)
        self._keys: set[str] = set()
        self._cached_before: list[str] = []
        self._has_preloaded = False

    def forget_vectors(self, *, own_only: bool, more_batches_follow: bool) -> None:
        """Drop the cached vectors that a commit has now stored."""
        cached = [key for key in self._replies.keys_of(UNCOMMITTED_VECTORS) if key in self._keys or not own_only]
        # Between batches the newest cached vectors may be the next batch's, so those wait for one more commit.
        self._replies.drop(UNCOMMITTED_VECTORS, self._cached_before if more_batches_follow else cached)
        self._cached_before = cached

    def forget_all_vectors(self) -> None:
        self.forget_vectors(own_only=False, more_batches_follow=False)

    def forget_purged(self, read_head: Callable[[], Repository]) -> None:
        """Erase the replies that were on their way while another writer purged their documents."""
        if not self._keys:
            return
        head = read_head()
        since = head.commits.find(id=map(commit_id, range(self._first_commit + 1, head.commit + 1)))
        if any(row.action == PURGE for row in since):
            cached = {digest(id): id for id in self._replies.documents()}
            self._replies.erase([cached[row.id] for row in head.purged.find(id=cached)])

    def _keep(self, replies: Sequence[Reply]) -> None:
        self._keys.update(reply.key for reply in replies)
        self._replies.put(replies)
        if len(self._keys) >= _REPLIES_BEFORE_PRELOAD and not self._has_preloaded:
            self._has_preloaded = True
            # The caller may be a daemon thread, and an exit must not cut an import short.
            Thread(target=preload, daemon=False).start()
