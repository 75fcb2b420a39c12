"""An OpenAI-compatible endpoint: its address and key, retries, and what its errors mean."""

import json
import logging
import os
import random
import re
import threading
import time
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import parse_qsl, urlsplit

from factloom.core.caches import shared_cache
from factloom.core.settings import Settings
from factloom.errors import (
    FactloomError,
    ModelError,
    ReplyError,
    ServerError,
    TooLongError,
    UnreachableError,
    UsageError,
)

if TYPE_CHECKING:
    import openai

T = TypeVar("T")

_log = logging.getLogger(__name__)
_making_a_client = threading.Lock()

OPENAI_URL = "https://api.openai.com/v1"
_TOO_LONG = re.compile(
    r"context[_ ](length|window|size)|maximum (context|model)|too (long|large|many tokens)", re.IGNORECASE
)


def configured_url(given: str | None) -> str:
    url = (given or os.environ.get("OPENAI_BASE_URL") or OPENAI_URL).strip().rstrip("/")
    try:
        parts = urlsplit(url)
        is_url = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_url = False
    if not is_url:
        raise UsageError("the endpoint is not a URL; give --base-url one like http://localhost:11434/v1")
    if parts.username or parts.password or not re.fullmatch(r"(api-version=[\w.-]+)?", parts.query):
        raise UsageError("the endpoint's URL holds a login or a query; leave it out, and put the key in OPENAI_API_KEY")
    is_azure_resource = (parts.hostname or "").endswith(".azure.com") and not parts.path and not parts.query
    return f"{url}/openai/v1" if is_azure_resource else url


class Endpoint:
    def __init__(self, url: str, key_name: str, settings: Settings) -> None:
        self.url, self._key_name, self._settings = url, key_name, settings
        self.given_up = threading.Event()

    @property
    def arguments(self) -> tuple[str, str, Settings]:
        """What it takes to make the same endpoint on another machine: the key's name, and never the key."""
        return self.url, self._key_name, self._settings

    def check_key(self) -> str:
        key = os.environ.get(self._key_name, "").strip()
        if not key and self.url == OPENAI_URL:
            raise ModelError(f"{self._key_name} is not set; set it, give --base-url, or use --model none")
        if not (key.isascii() and key.isprintable()):
            raise ModelError(f"{self._key_name} holds characters that no key has; set it again")
        # Local servers want no key, but the client insists on one.
        return key or "no-key"

    def call(
        self, model: str, send: Callable[["openai.OpenAI"], T], adapt: Callable[[str], bool] = lambda said: False
    ) -> T:
        """`adapt` is shown why a request was refused, and says whether the next one will differ."""
        import openai

        # One who can do without the model would rather not wait for it.
        attempt, retries = 0, min(1, self._settings.retries) if self._settings.fall_back else self._settings.retries
        while True:
            try:
                return send(self._client)
            except (json.JSONDecodeError, AttributeError, ValueError):
                raise ServerError(f"{self.url} did not reply as OpenAI's API does; check --base-url") from None
            except openai.APIError as error:
                if getattr(error, "status_code", None) in (400, 422, 501) and adapt(str(error)):
                    continue
                if not _is_worth_retrying(error) or attempt == retries or self.given_up.is_set():
                    # Not chained: a traceback would show the server's words, which may quote the key.
                    raise self._explain(error, model) from None
                delay = _retry_delay(error, attempt) * random.uniform(1, 1.25)
                _log.info("a call to %s failed (%s), and is tried again in %.1f s", model, type(error).__name__, delay)
                time.sleep(delay)
                attempt += 1

    def ping(self, model: str) -> None:
        """Fail if it cannot be reached or rejects the key. This costs nothing, and not every server lists models."""
        import openai

        try:
            self._client.models.with_raw_response.list()
        except openai.APIError as error:
            if getattr(error, "status_code", None) not in (400, 403, 404, 405, 501):
                raise self._explain(error, model) from None

    @cached_property
    def _client(self) -> "openai.OpenAI":
        with _making_a_client:
            return _client_for(self.url, self.check_key(), self._settings.timeout_seconds, os.getpid())

    def _explain(self, error: "openai.APIError", model: str) -> FactloomError:
        import openai

        url = self.url
        if isinstance(error, openai.APITimeoutError) and "Connect" not in type(error.__cause__).__name__:
            return ServerError(f"{url} did not reply in time; raise timeout_seconds or lower --concurrency")
        if not isinstance(error, openai.APIStatusError):
            return UnreachableError(f"cannot reach {url}; start that server, or check --base-url and the network")
        status = error.status_code
        message = error.body.get("message", error.body) if isinstance(error.body, dict) else error.message
        said = f"HTTP {status}: {str(message).replace(self._client.api_key, '***')[:200]}"
        if status in (401, 403):
            # What the server said is left out: it tends to quote part of the key.
            return ModelError(
                f"{url} rejected the key (HTTP {status}); check {self._key_name} and its access to {model}"
            )
        if status == 402 or "insufficient_quota" in (error.code, error.type):
            return ModelError(f"the quota at {url} is used up ({said}); add credit, then run again")
        if status in (404, 405) or error.code == "model_not_found":
            return ModelError(f"{url} does not serve the model {model!r} ({said}); check --model and --base-url")
        if error.code in ("unsupported_parameter", "unsupported_value", "unknown_parameter"):
            return ModelError(f"{url} refuses a setting ({said}); check temperature and extra_body")
        if error.code == "content_filter":
            return ReplyError(f"the content filter at {url} refused this text; exclude it, or relax the filter")
        if status == 413 or (status in (400, 422) and _TOO_LONG.search(f"{error.code} {message}")):
            return TooLongError(f"a prompt is over the context window of {model} ({said}); use a larger window")
        if status == 429:
            return ServerError(f"{url} limits the rate ({said}); lower --concurrency or set --tokens-per-minute")
        return ServerError(f"{url} failed ({said}); check that server, then run again")


@shared_cache(8)
def _client_for(url: str, key: str, timeout: float, process: int) -> "openai.OpenAI":
    """Shared, since making one costs more than a small write, and its connections stay open. A fork gets its own."""
    import openai

    base, _, query = url.partition("?")
    return openai.OpenAI(
        api_key=key,
        base_url=base,
        # Azure's dated API wants its version in the query, and the key in a header of its own.
        default_query=dict(parse_qsl(query)),
        default_headers={"api-key": key} if query else None,
        timeout=openai.Timeout(timeout, connect=min(10, timeout)),
        # The client's own retries would repeat a call on an exhausted quota.
        max_retries=0,
    )


def _is_worth_retrying(error: "openai.APIError") -> bool:
    status = getattr(error, "status_code", None)
    is_passing = status is None or status in (408, 409, 429) or status >= 500
    return is_passing and "insufficient_quota" not in (error.code, error.type)


def _retry_delay(error: "openai.APIError", attempt: int) -> float:
    headers = getattr(getattr(error, "response", None), "headers", {})
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, "")):
            return min(120.0, float(headers[name]) * unit)
    return min(30.0, 0.5 * 2.0**attempt)
