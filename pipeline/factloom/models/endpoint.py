"""Which endpoint to call, and what its errors mean."""

import os
import re
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from factloom.errors import FactloomError, ModelError, ServerError, TooLongError, UnreachableError, UsageError
from factloom.settings import Settings

if TYPE_CHECKING:
    import openai

OPENAI_URL = "https://api.openai.com/v1"
_TOO_LONG = re.compile(r"context[_ ](length|window|size)|maximum context|too (long|large|many tokens)", re.IGNORECASE)


def configured_endpoint(settings: Settings) -> str:
    url = (settings.base_url or os.environ.get("OPENAI_BASE_URL") or OPENAI_URL).strip().rstrip("/")
    try:
        parts = urlsplit(url)
        is_url = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_url = False
    if not is_url:
        raise UsageError("the endpoint is not a URL; give --base-url one like http://localhost:11434/v1")
    if parts.username or parts.password or parts.query:
        raise UsageError(f"the endpoint's URL holds a login or a query; leave it out, and set {settings.api_key_env}")
    return url


def api_key(settings: Settings, endpoint: str) -> str:
    key = os.environ.get(settings.api_key_env, "").strip()
    if not key and endpoint == OPENAI_URL:
        raise ModelError(f"{settings.api_key_env} is not set; set it, give --base-url, or use --model none")
    if not (key.isascii() and key.isprintable()):
        raise ModelError(f"{settings.api_key_env} holds characters that no key has; set it again")
    # Local servers want no key, but the client insists on one.
    return key or "no-key"


def explain(error: "openai.APIError", model: str, endpoint: str, key_name: str, key: str) -> FactloomError:
    import openai

    if isinstance(error, openai.APITimeoutError):
        return ServerError(f"{endpoint} did not reply in time; raise timeout_seconds or lower --concurrency")
    if not isinstance(error, openai.APIStatusError):
        return UnreachableError(f"cannot reach {endpoint}; start that server, or check --base-url and the network")
    status = error.status_code
    message = error.body.get("message", error.body) if isinstance(error.body, dict) else error.message
    said = f"HTTP {status}: {str(message).replace(key, '***')[:200]}"
    if status in (401, 403):
        # What the server said is left out: it tends to quote part of the key.
        return ModelError(f"{endpoint} rejected the key (HTTP {status}); check {key_name} and its access to {model}")
    if status == 402 or "insufficient_quota" in (error.code, error.type):
        return ModelError(f"the quota at {endpoint} is used up ({said}); add credit, then run again")
    if status in (404, 405):
        return ModelError(f"{endpoint} does not serve the model {model!r} ({said}); check --model and --base-url")
    if status == 413 or (status in (400, 422) and _TOO_LONG.search(f"{error.code} {message}")):
        return TooLongError(f"a prompt is over the context window of {model} ({said}); use a model with a larger one")
    if status == 429:
        return ServerError(f"{endpoint} limits the rate ({said}); lower --concurrency or set --tokens-per-minute")
    return ServerError(f"{endpoint} failed ({said}); check that server, then run again")


def is_worth_retrying(error: "openai.APIError") -> bool:
    status = getattr(error, "status_code", None)
    is_passing = status is None or status in (408, 409, 429) or status >= 500
    return is_passing and "insufficient_quota" not in (error.code, error.type)


def retry_delay(error: "openai.APIError", attempt: int) -> float:
    headers = getattr(getattr(error, "response", None), "headers", {})
    try:
        return min(120.0, max(0.0, float(headers["retry-after"])))
    except (KeyError, ValueError):
        return min(30.0, 0.5 * 2.0**attempt)
