"""Calls to an OpenAI-compatible chat model: structured, cached, metered, and retried where that can help."""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

from factloom.core.records import digest
from factloom.core.settings import Settings
from factloom.errors import ForbiddenError, ModelError, ReplyError, ServerError, TooLongError, UnreachableError
from factloom.models.completion import Completion, completion_of, failed_generation, gathered
from factloom.models.dialect import Dialect, compact, first_dialect, rough_tokens
from factloom.models.endpoint import Endpoint, post, post_for_events
from factloom.models.failure import Failure
from factloom.models.meter import Meter
from factloom.models.replies import without_thinking
from factloom.models.tokens import count_tokens

T = TypeVar("T")
OnReply = Callable[[str], None] | None

_PATH = "/chat/completions"
_STAGES = {
    "points": "answer",
    "overview": "answer",
    "follow_ups": "answer",
    "ontology": "extraction",
    "alignment": "verdicts",
}
# So many calls in a row. A few bad texts can explain bad replies, and they must not hold up the others.
_SERVER_FAILURES_THAT_STOP_A_RUN = 8
_BAD_REPLIES_THAT_STOP_A_RUN = 40
# Cached for an input that has to be halved, so that a later run goes straight to the halves.
_TOO_LONG_MARK = "\0too long"
_HARMLESS_TEXT, _HARMLESS_REPLY_TOKENS = "[1] It rained on the first day of the month, and was dry after that.", 16


@dataclass(frozen=True, eq=False)
class Task(Generic[T]):
    """A kind of call. `name` names its schema, its prompt and its stage; `parse` raises ReplyError.

    The `further_prompts` follow its own.
    """

    name: str
    schema: dict[str, Any]
    parse: Callable[[str], T]
    further_prompts: tuple[str, ...] = ()


class Reply(NamedTuple):
    """A reply to cache, with the documents that its text came from."""

    key: str
    text: str
    documents: Collection[str]


class Cache(NamedTuple):
    prepare: Callable[[], None]
    get: Callable[[str], str | None]
    holds: Callable[[Collection[str]], set[str]]
    put: Callable[[Sequence[Reply]], None]


@dataclass
class Chat:
    """`stage_models` replace `model` for their stages."""

    model: str
    stage_models: dict[str, str]
    endpoint: Endpoint
    settings: Settings
    prompts: dict[str, str]
    meter: Meter
    _cache: Cache | None = None
    _dialects: dict[str, Dialect] = field(default_factory=dict)
    _fatal: ModelError | None = None

    def model_for(self, task: Task[T]) -> str:
        return self.stage_models.get(_STAGES.get(task.name, task.name), self.model)

    def ask(self, task: Task[T], text: str, documents: Collection[str] = (), on_reply: OnReply = None) -> T:
        """`documents` are those that the text came from, so that a purge can find the reply.

        With `on_reply`, the reply is streamed, and it sees the reply so far.
        """
        key = self._key(task, text)
        cached = self._cache.get(key) if self._cache else None
        if self._cache:
            self._cache.prepare()
        if cached == _TOO_LONG_MARK:
            raise TooLongError(f"the text is too long for {self.model_for(task)}; raise max_output_tokens")
        if cached is not None:
            self.meter.record(task.name, cached=1)
        reply, parsed = self._pay_for(task, text, on_reply) if cached is None else (cached, task.parse(cached))
        if self._cache:
            self._cache.put([Reply(key, reply, documents)])
        return parsed

    def attempt(self, task: Task[T], text: str) -> T:
        """For a text that can be asked about in parts instead. No reply is cached, and a bad one stops no run."""
        if self._cache:
            self._cache.prepare()
        return self._pay_for(task, text, None, counts_failure=False)[1]

    def keep(self, task: Task[T], exchanges: Iterable[tuple[str, str, Collection[str]]]) -> None:
        """Cache replies as if they had been given. Each exchange is a text, its reply and its documents."""
        if self._cache and (replies := [Reply(self._key(task, text), reply, ids) for text, reply, ids in exchanges]):
            self._cache.put(replies)

    def cached_among(self, task: Task[T], texts: Iterable[str]) -> set[str]:
        by_key = {self._key(task, text): text for text in texts}
        return {by_key[key] for key in self._cache.holds(by_key)} if self._cache and by_key else set()

    def note_too_long(self, task: Task[T], text: str, documents: Collection[str]) -> None:
        self.keep(task, [(text, _TOO_LONG_MARK, documents)])

    def prompt_tokens(self, task: Task[T], text: str) -> int:
        return count_tokens(self._instructions(task)) + count_tokens(compact(task.schema)) + count_tokens(text)

    def can_afford(self, task: Task[T], text: str, times: int) -> bool:
        """Whether the token budget has room for so many calls of this size."""
        if (left := self.meter.tokens_left) is None:
            return True
        return times * self.prompt_tokens(task, text) + self.meter.expected_reply(task.name, count_tokens(text)) <= left

    def recover(self) -> None:
        """Let calls through again after a fault that stopped them all."""
        self._fatal = None
        self.meter.forget_failures()
        self.endpoint.given_up.clear()

    def _instructions(self, task: Task[T]) -> str:
        return "".join(self.prompts[name] for name in (task.name, *task.further_prompts))

    def _key(self, task: Task[T], text: str) -> str:
        return digest(self.endpoint.url, self.model_for(task), self._instructions(task), task.schema, text, length=32)

    def _pay_for(self, task: Task[T], text: str, on_reply: OnReply, *, counts_failure: bool = True) -> tuple[str, T]:
        if self._fatal:
            raise self._fatal
        try:
            reply_and_parsed = self._valid_reply(task, text, on_reply)
        except TooLongError:
            raise
        except ReplyError as error:
            limit = _SERVER_FAILURES_THAT_STOP_A_RUN if isinstance(error, ServerError) else _BAD_REPLIES_THAT_STOP_A_RUN
            if not counts_failure or self.meter.count_failure() < limit:
                raise
            self._fatal = UnreachableError(f"{limit} calls in a row failed: {error}")
            self.endpoint.given_up.set()
            raise self._fatal from None
        except ModelError as error:
            self._fatal = error
            self.endpoint.given_up.set()
            raise
        self.meter.forget_failures()
        return reply_and_parsed

    def _valid_reply(self, task: Task[T], text: str, on_reply: OnReply) -> tuple[str, T]:
        """A reply that cannot be read gets one more try: sampling may well give a better one.

        If it shows that the endpoint ignores `response_format`, the try with the schema in the prompt comes on top.
        """
        model, tries = self.model_for(task), 2 if self.settings.retries else 1
        while True:
            had_schema = self.dialect(model).shows_schema
            completion = self._complete_or_refusal(task, text, on_reply)
            reply, visible = completion.text, without_thinking(completion.text)
            if completion.is_refused:
                raise ReplyError(f"{model} refused this text; exclude it, or use another model")
            if is_unconstrained := bool(visible) and not (visible.startswith("{") or completion.is_cut_off):
                self._learn(model, shows_schema=True)
            # The finish reason comes first, because a reply that was cut off can be repaired into valid JSON.
            if completion.is_cut_off:
                raise TooLongError(f"the reply of {model} was cut off; {self._room_for_replies(model)}", reply)
            try:
                return reply, task.parse(reply)
            except ReplyError:
                if visible:
                    self._learn(model, shows_schema=True)
                tries -= had_schema or not is_unconstrained
                if not tries:
                    raise

    def _complete_or_refusal(self, task: Task[T], text: str, on_reply: OnReply) -> Completion:
        """A filter or a firewall forbids a text with the status of a bad key. A harmless text tells them apart."""
        try:
            return self.complete(task, text, on_reply)
        except ForbiddenError:
            self.complete(task, _HARMLESS_TEXT, limit=_HARMLESS_REPLY_TOKENS)
            return Completion(finish_reason="refusal")

    def _room_for_replies(self, model: str) -> str:
        if self.dialect(model).most_tokens is None:
            return "raise max_output_tokens, or the model's window"
        return "the endpoint's limit on tokens a minute leaves no room for max_output_tokens, so get a higher one"

    def dialect(self, model: str) -> Dialect:
        return self._dialects.setdefault(model, first_dialect(self.endpoint.url))

    def _learn(self, model: str, **changes: Any) -> None:
        self._dialects[model] = self.dialect(model)._replace(**changes)

    def complete(self, task: Task[T], text: str, on_reply: OnReply = None, limit: int | None = None) -> Completion:
        """One metered call, whose reply is neither read nor cached. `limit` replaces `max_output_tokens`."""
        model, limit = self.model_for(task), limit or self.settings.max_output_tokens
        estimate, text_tokens = (
            (self.prompt_tokens(task, text), count_tokens(text)) if self.meter.wants_estimates else (0, 0)
        )
        expected, dialect = self.meter.expected_reply(task.name, text_tokens), self.dialect(model)
        unspent = max(0, dialect.limit(limit, estimate) - expected) if dialect.rates_limit else 0
        with self.meter.reserve(estimate + expected, unspent):
            completion = self._send(task, text, on_reply, limit)
            spent = completion.input_tokens or self.prompt_tokens(task, text)
            written = completion.output_tokens or (limit if completion.is_cut_off else count_tokens(completion.text))
            self.meter.record(task.name, calls=1, input_tokens=spent, output_tokens=written)
            self.meter.note_reply(task.name, text_tokens, written)
        if completion.fingerprint == "fp_ollama":
            self._learn(model, limit_name="max_tokens")
        return completion

    def _send(self, task: Task[T], text: str, on_reply: OnReply, limit: int) -> Completion:
        model, settings, prompt = self.model_for(task), self.settings, self._instructions(task)
        used, size = self.dialect(model), rough_tokens(prompt, compact(task.schema), text)

        def send(client: Any) -> Completion:
            nonlocal used
            used = self.dialect(model)
            request = {"model": model} | used.request(task.name, task.schema, prompt, text, used.limit(limit, size))
            if settings.temperature is not None:
                request["temperature"] = settings.temperature
            request |= settings.extra_body or {}
            try:
                if on_reply and used.streams:
                    options = {"stream_options": {"include_usage": True}} if used.knows_stream_options else {}
                    with closing(post_for_events(client, _PATH, request | options | {"stream": True})) as chunks:
                        if completion := gathered(chunks, on_reply):
                            return completion
                return completion_of(post(client, _PATH, request, "choices"))
            except Failure as failure:
                if completion := failed_generation(failure):
                    return completion
                raise

        def adapt(failure: Failure) -> bool:
            # A call that was paced to the rate and still passed it was counted as more than it spent.
            is_undercounted = failure.cause == "rate" and settings.tokens_per_minute is not None
            tried = used._replace(rates_limit=True) if is_undercounted else used
            better = tried.after(failure, size, used.limit(limit, size))
            # Another call may have learned something meanwhile. If that does not help, this failure comes again.
            if self.dialect(model) == used:
                self._dialects[model] = better
            return better != tried

        return self.endpoint.call(model, send, adapt)
