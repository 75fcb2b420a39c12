"""Token counts: tiktoken's where its vocabulary can be had, else an estimate that errs high."""

import os
import re
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from factloom.core.caches import shared_cache

if TYPE_CHECKING:
    from tiktoken import Encoding

ESTIMATE_WARNING = "token counts are estimates, because tiktoken's vocabulary could not be downloaded"

_ENCODING = "o200k_base"
_WAIT_SECONDS = 10
_RETRY_AFTER_SECONDS = 86_400
_PIECE = re.compile(r"[A-Za-z]{1,6}|\d{1,2}|[!-/:-@\[-`{-~]{1,3}|\S|\n")


def count_tokens(text: str) -> int:
    encoding = _encoding()
    return len(encoding.encode_ordinary(text)) if encoding else len(_PIECE.findall(text))


def counts_are_estimates() -> bool:
    return _encoding() is None


@shared_cache()
def _encoding() -> "Encoding | None":
    """tiktoken downloads with no timeout, so the wait is bounded here, and a wait in vain is remembered."""
    import tiktoken

    note = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "factloom" / "tiktoken-timed-out"
    with suppress(OSError):
        if time.time() - note.stat().st_mtime < _RETRY_AFTER_SECONDS and not os.environ.get("TIKTOKEN_CACHE_DIR"):
            return None
    loaded: list[Encoding] = []

    def load() -> None:
        with suppress(OSError, ValueError):
            loaded.append(tiktoken.get_encoding(_ENCODING))

    thread = threading.Thread(target=load, daemon=True)
    thread.start()
    thread.join(_WAIT_SECONDS)
    if thread.is_alive():
        with suppress(OSError):
            note.parent.mkdir(parents=True, exist_ok=True)
            note.touch()
    return loaded[0] if loaded else None
