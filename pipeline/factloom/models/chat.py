"""Calls to an OpenAI-compatible chat model: structured, cached, metered, and retried where that can help."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar
from urllib.parse import urlsplit

from factloom.core.records import digest
from factloom.core.settings import Settings
from factloom.errors import ModelError, ReplyError, ServerError, TooLongError, UnreachableError
from factloom.models.dialect import Dialect, compact, gathered
from factloom.models.endpoint import Endpoint
from factloom.models.meter import Meter
from factloom.models.tokens import count_tokens
from factloom.text.encoding import storable

T = TypeVar("T")
OnReply = Callable[[str], None] | None

_OLLAMA_PORT = 11_434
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


@dataclass(frozen=True, eq=False)
class Task(Generic[T]):
    """A kind of call. `name` names its schema, its prompt and its stage; `parse` raises ReplyError.

    The `further_prompts` follow its own.
    """

    name: str
    schema: dict[str, Any]
    parse: Callable[[str], T]
    further_prompts: tuple[str, ...] = ()


class Cache(NamedTuple):
    prepare: Callable[[], None]
    get: Callable[[str], str | None]
    put: Callable[[str, str, Collection[str]], None]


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
            self._cache.put(key, reply, documents)
        return parsed

    def is_cached(self, task: Task[T], text: str) -> bool:
        return bool(self._cache and self._cache.get(self._key(task, text)) is not None)

    def note_too_long(self, task: Task[T], text: str, documents: Collection[str]) -> None:
        if self._cache:
            self._cache.put(self._key(task, text), _TOO_LONG_MARK, documents)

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

    def _pay_for(self, task: Task[T], text: str, on_reply: OnReply) -> tuple[str, T]:
        if self._fatal:
            raise self._fatal
        try:
            reply_and_parsed = self._valid_reply(task, text, on_reply)
        except TooLongError:
            raise
        except ReplyError as error:
            limit = _SERVER_FAILURES_THAT_STOP_A_RUN if isinstance(error, ServerError) else _BAD_REPLIES_THAT_STOP_A_RUN
            if self.meter.count_failure() < limit:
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
        """A reply that cannot be read gets one more try: sampling may well give a better one."""
        reply = self._complete(task, text, on_reply)
        try:
            return reply, task.parse(reply)
        except ReplyError:
            if not self.settings.retries:
                raise
        reply = self._complete(task, text, on_reply)
        return reply, task.parse(reply)

    def _complete(self, task: Task[T], text: str, on_reply: OnReply) -> str:
        model = self.model_for(task)
        estimate, text_tokens = (
            (self.prompt_tokens(task, text), count_tokens(text)) if self.meter.wants_estimates else (0, 0)
        )
        with self.meter.reserve(estimate + self.meter.expected_reply(task.name, text_tokens)):
            response = self._send(task, text, on_reply)
            try:
                choice = response.choices[0]
                reply = storable(choice.message.content or "")
            except (AttributeError, IndexError, TypeError):
                raise ServerError(f"{self.endpoint.url} did not send a chat completion; check --base-url") from None
            spent = getattr(response.usage, "prompt_tokens", None) or self.prompt_tokens(task, text)
            written = getattr(response.usage, "completion_tokens", None) or count_tokens(reply)
            self.meter.record(task.name, calls=1, input_tokens=spent, output_tokens=written)
            self.meter.note_reply(task.name, text_tokens, written)
        if response.system_fingerprint == "fp_ollama":
            self._dialects[model] = self._dialects[model]._replace(limit_name="max_tokens")
        if choice.finish_reason == "length":
            raise TooLongError(f"the reply of {model} was cut off; raise max_output_tokens", reply)
        if choice.message.refusal or choice.finish_reason == "content_filter":
            raise ReplyError(f"{model} refused this text; exclude it, or use another model")
        return reply

    def _send(self, task: Task[T], text: str, on_reply: OnReply) -> Any:
        model, settings = self.model_for(task), self.settings
        is_ollama = urlsplit(self.endpoint.url).port == _OLLAMA_PORT
        used = self._dialects.setdefault(model, Dialect(limit_name="max_tokens") if is_ollama else Dialect())

        def send(client: Any) -> Any:
            nonlocal used
            used = self._dialects[model]
            request = used.request(task.name, task.schema, self._instructions(task), text, settings.max_output_tokens)
            if settings.temperature is not None:
                request["temperature"] = settings.temperature
            create = partial(client.chat.completions.create, model=model, extra_body=settings.extra_body, **request)
            if on_reply and used.streams:
                with create(stream=True, stream_options={"include_usage": True}) as chunks:
                    if response := gathered(chunks, on_reply):
                        return response
            return create()

        def adapt(refusal: str) -> bool:
            # Another call may have learned the same already.
            if self._dialects[model] == used:
                self._dialects[model] = used.after(refusal)
            return self._dialects[model] != used

        return self.endpoint.call(model, send, adapt)
