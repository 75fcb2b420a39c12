"""One call of a verb, the same for HTTP and MCP: who may make it, its arguments, and its thread."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from anyio import CapacityLimiter, to_thread

from factloom.apps.serve.failures import Refusal, as_refusal
from factloom.apps.serve.indexes import Indexes
from factloom.apps.serve.tokens import Grant
from factloom.apps.serve.verbs import Verb
from factloom.results import Result

T = TypeVar("T")

# Writes wait for a lock, and answers for a model. Neither may use up the threads of quick reads.
# Searches hold the interpreter's lock, so more of them at once would starve the writer whose turn it is.
_THREADS = {"look-ups": 8, "searches": 4, "answers": 16, "writes": 16}
_LANES = {"search": "searches", "context": "searches", "query": "answers", "cypher": "answers"}


class Service:
    def __init__(self, indexes: Indexes, *, read_only: bool) -> None:
        self.indexes = indexes
        self.read_only = read_only
        self._threads = {lane: CapacityLimiter(count) for lane, count in _THREADS.items()}

    def may_write(self, grant: Grant) -> bool:
        return not (self.read_only or grant.read_only)

    def visible(self, grant: Grant) -> list[str]:
        return [name for name in self.indexes.names() if self._covers(grant, name)]

    def admitted(self, grant: Grant, name: str) -> str:
        """The index's own name. A bound token is refused alike whether another index exists or not."""
        name = self.indexes.own_name(name)
        if not self._covers(grant, name):
            raise Refusal(403, f"this token is for the index {grant.only!r} alone; use that index, or another token")
        self.indexes.folder(name)
        return name

    def permit(self, grant: Grant, verb: Verb) -> None:
        if not verb.reads and not self.may_write(grant):
            what, remedy = ("server", "start it without --read-only") if self.read_only else ("token", "use another")
            raise Refusal(403, f"{verb.name} writes, and this {what} is read-only; {remedy}")

    async def call(
        self, grant: Grant, name: str, verb: Verb, given: Mapping[str, Any], render: Callable[[Result], T]
    ) -> T:
        """Whatever fails, the error is a `Refusal`."""

        def work() -> T:
            try:
                own_name = self.admitted(grant, name)
                self.permit(grant, verb)
                arguments = verb.checked(given)
                index = self.indexes.open(own_name, may_be_new=verb.effect == "adds")
                return render(getattr(index, verb.name)(**arguments))
            except Exception as error:
                raise as_refusal(error) from None

        lane = _LANES.get(verb.name, "look-ups" if verb.reads else "writes")
        return await to_thread.run_sync(work, limiter=self._threads[lane])

    def _covers(self, grant: Grant, name: str) -> bool:
        return grant.only is None or self.indexes.own_name(grant.only) == name
