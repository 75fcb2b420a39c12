"""Make a call for HTTP or MCP: check that the caller may make it, check its arguments, and run it on a thread."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from anyio import CapacityLimiter, to_thread

from factloom.apps.serve.arguments import checked
from factloom.apps.serve.failures import Refusal, as_refusal
from factloom.apps.serve.indexes import Indexes
from factloom.apps.serve.profiles import ALL
from factloom.apps.serve.tokens import Grant
from factloom.core.verbs import Verb
from factloom.results import Result

T = TypeVar("T")

# Writes wait for a lock and answers wait for a model, so each has threads apart from those of the quick reads.
# Searches hold the interpreter's lock, so more of them at once would starve the writer whose turn it is.
_THREADS = {"look-ups": 8, "searches": 4, "answers": 16, "writes": 16}


class Service:
    def __init__(self, indexes: Indexes, *, read_only: bool, profiles: Sequence[str] = ()) -> None:
        self.indexes = indexes
        self.read_only = read_only
        self.profiles = list(dict.fromkeys(profiles or [ALL]))
        self._threads = {lane: CapacityLimiter(count) for lane, count in _THREADS.items()}

    def may_write(self, grant: Grant) -> bool:
        return not (self.read_only or grant.read_only)

    def visible(self, grant: Grant) -> list[str]:
        return [name for name in self.indexes.names() if self._covers(grant, name)]

    def admitted(self, grant: Grant, name: str) -> str:
        """Return the index's own name. A token for another index is refused whether or not this one exists."""
        name = self.indexes.own_name(name)
        if not self._covers(grant, name):
            raise Refusal(403, f"this token is for the index {grant.only!r} alone; use that index, or another token")
        self.indexes.folder(name)
        return name

    def permit(self, grant: Grant, verb: Verb) -> None:
        if verb.effect != "reads" and not self.may_write(grant):
            what, remedy = ("server", "start it without --read-only") if self.read_only else ("token", "use another")
            raise Refusal(403, f"{verb.name} writes, and this {what} is read-only; {remedy}")

    async def call(
        self,
        grant: Grant,
        name: str,
        verb: Verb,
        given: Mapping[str, Any],
        render: Callable[[Result], T],
        *,
        may_be_empty: bool = False,
    ) -> T:
        """Call a verb and render its result. Whatever fails, the error is a `Refusal`.

        If it `may_be_empty`, a read of an index that no write has started finds nothing, and is not refused.
        """

        def work() -> T:
            try:
                own_name = self.admitted(grant, name)
                self.permit(grant, verb)
                arguments = checked(verb, given)
                if may_be_empty and verb.effect == "reads":
                    index = self.indexes.open_or_empty(own_name)
                else:
                    # A Cypher statement may delete, but it may also be the first write.
                    index = self.indexes.open(
                        own_name, may_be_new=verb.effect == "writes" or verb.name == "write_cypher"
                    )
                return render(getattr(index, verb.name)(**arguments))
            except Exception as error:
                raise as_refusal(error) from None

        lane = verb.lane if verb.effect == "reads" else "writes"
        return await to_thread.run_sync(work, limiter=self._threads[lane])

    def _covers(self, grant: Grant, name: str) -> bool:
        return grant.only is None or self.indexes.own_name(grant.only) == name
