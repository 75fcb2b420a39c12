"""Calls to an OpenAI-compatible chat model: structured, cached, metered, and retried where that can help."""

import json
import random
import re
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from factloom.errors import ModelError, ReplyError, ServerError, TooLongError, UnreachableError
from factloom.models.endpoint import api_key, explain, is_worth_retrying, retry_delay
from factloom.models.meter import Meter
from factloom.models.tokens import count_tokens
from factloom.records import digest
from factloom.settings import Settings
from factloom.text.encoding import storable

if TYPE_CHECKING:
    import openai

T = TypeVar("T")

_FORMATS = ("json_schema", "json_object", "text")
_FORMAT_REFUSED = re.compile(r"response_format|json_schema|json_object|json mode|structured output", re.IGNORECASE)
# So many calls in a row. A few bad texts can explain bad replies, and they must not hold up the others.
_SERVER_FAILURES_THAT_STOP_A_RUN = 8
_BAD_REPLIES_THAT_STOP_A_RUN = 40
_EXPECTED_REPLY_TOKENS = 500
# Cached for an input that has to be halved, so that a later run goes straight to the halves.
_TOO_LONG_MARK = "\0too long"


@dataclass(frozen=True)
class Task(Generic[T]):
    """A kind of call. `name` names its schema, its prompt and its stage; `parse` raises ReplyError."""

    name: str
    schema: dict[str, Any]
    parse: Callable[[str], T]


class Cache(NamedTuple):
    prepare: Callable[[], None]
    get: Callable[[str], str | None]
    put: Callable[[str, str, Collection[str]], None]


class Chat:
    def __init__(
        self, model: str, endpoint: str, settings: Settings, prompts: dict[str, str], cache: Cache | None = None
    ) -> None:
        self.model, self.endpoint, self.settings, self.prompts = model, endpoint, settings, prompts
        self.meter = Meter(settings)
        self._cache = cache
        self._format = 0
        self._failures_in_a_row = 0
        self._fatal: ModelError | None = None

    def ask(self, task: Task[T], text: str, documents: Collection[str] = ()) -> T:
        """`documents` are those that the text came from, so that a purge can find the reply."""
        key = self._key(task, text)
        cached = self._cache.get(key) if self._cache else None
        if self._cache:
            self._cache.prepare()
        if cached == _TOO_LONG_MARK:
            raise TooLongError(f"the text is too long for {self.model}; raise max_output_tokens")
        if cached is not None:
            self.meter.record(task.name, cached=1)
        reply, parsed = self._pay_for(task, text) if cached is None else (cached, task.parse(cached))
        if self._cache:
            self._cache.put(key, reply, documents)
        return parsed

    def is_cached(self, task: Task[T], text: str) -> bool:
        return bool(self._cache and self._cache.get(self._key(task, text)) is not None)

    def note_too_long(self, task: Task[T], text: str, documents: Collection[str]) -> None:
        if self._cache:
            self._cache.put(self._key(task, text), _TOO_LONG_MARK, documents)

    def prompt_tokens(self, task: Task[T], text: str) -> int:
        return count_tokens(self.prompts[task.name]) + count_tokens(json.dumps(task.schema)) + count_tokens(text)

    def recover(self) -> None:
        """Let calls through again after a fault that stopped them all."""
        self._fatal, self._failures_in_a_row = None, 0

    def _key(self, task: Task[T], text: str) -> str:
        return digest(self.endpoint, self.model, self.prompts[task.name], task.schema, text, length=32)

    def _pay_for(self, task: Task[T], text: str) -> tuple[str, T]:
        if self._fatal:
            raise self._fatal
        try:
            reply_and_parsed = self._valid_reply(task, text)
        except TooLongError:
            raise
        except ReplyError as error:
            self._failures_in_a_row += 1
            limit = _SERVER_FAILURES_THAT_STOP_A_RUN if isinstance(error, ServerError) else _BAD_REPLIES_THAT_STOP_A_RUN
            if self._failures_in_a_row < limit:
                raise
            self._fatal = UnreachableError(f"{limit} calls in a row failed: {error}")
            raise self._fatal from None
        except ModelError as error:
            self._fatal = error
            raise
        self._failures_in_a_row = 0
        return reply_and_parsed

    def _valid_reply(self, task: Task[T], text: str) -> tuple[str, T]:
        """A reply that cannot be read gets one more try: sampling may well give a better one."""
        reply = self._complete(task, text)
        try:
            return reply, task.parse(reply)
        except ReplyError:
            if not self.settings.retries:
                raise
        reply = self._complete(task, text)
        return reply, task.parse(reply)

    def _complete(self, task: Task[T], text: str) -> str:
        estimate = self.prompt_tokens(task, text)
        with self.meter.reserve(estimate + min(_EXPECTED_REPLY_TOKENS, self.settings.max_output_tokens)):
            response = self._send(task, text)
            try:
                choice = response.choices[0]
                reply = storable(choice.message.content or "")
            except (AttributeError, IndexError, TypeError):
                raise ServerError(f"{self.endpoint} did not send a chat completion; check --base-url") from None
            self.meter.record(
                task.name,
                calls=1,
                input_tokens=getattr(response.usage, "prompt_tokens", None) or estimate,
                output_tokens=getattr(response.usage, "completion_tokens", None) or count_tokens(reply),
            )
        if choice.finish_reason == "length":
            raise TooLongError(f"the reply of {self.model} was cut off; raise max_output_tokens")
        if choice.message.refusal or choice.finish_reason == "content_filter":
            raise ReplyError(f"{self.model} refused this text; exclude it, or use another model")
        return reply

    def _send(self, task: Task[T], text: str) -> Any:
        import openai

        attempt = 0
        while True:
            format = self._format
            try:
                return self._client.chat.completions.create(**self._request(task, text, _FORMATS[format]))
            except json.JSONDecodeError:
                raise ServerError(f"{self.endpoint} did not send JSON; check --base-url") from None
            except openai.APIError as error:
                is_refusal = getattr(error, "status_code", None) in (400, 422, 501)
                if is_refusal and _FORMAT_REFUSED.search(str(error)) and format + 1 < len(_FORMATS):
                    self._format = max(self._format, format + 1)
                elif is_worth_retrying(error) and attempt < self.settings.retries and not self._fatal:
                    time.sleep(retry_delay(error, attempt) * random.uniform(1, 1.25))
                    attempt += 1
                else:
                    key_name, key = self.settings.api_key_env, self._client.api_key
                    # Not chained: a traceback would show the server's words, which may quote the key.
                    raise explain(error, self.model, self.endpoint, key_name, key) from None

    def _request(self, task: Task[T], text: str, format: str) -> dict[str, Any]:
        prompt = self.prompts[task.name]
        request: dict[str, Any] = {"model": self.model, "store": False}
        if format == "json_schema":
            schema = {"name": task.name, "schema": task.schema, "strict": True}
            request["response_format"] = {"type": format, "json_schema": schema}
        else:
            prompt += f"\nReply with one JSON object that fits this schema:\n{json.dumps(task.schema)}"
            if format == "json_object":
                request["response_format"] = {"type": format}
        if self.settings.temperature is not None:
            request["temperature"] = self.settings.temperature
        messages = [{"role": "system", "content": prompt}, {"role": "user", "content": text}]
        return request | {"messages": messages, "max_completion_tokens": self.settings.max_output_tokens}

    @cached_property
    def _client(self) -> "openai.OpenAI":
        import openai

        key = api_key(self.settings, self.endpoint)
        # Retries are made here, since the client's own would repeat a call on an exhausted quota.
        return openai.OpenAI(api_key=key, base_url=self.endpoint, timeout=self.settings.timeout_seconds, max_retries=0)
