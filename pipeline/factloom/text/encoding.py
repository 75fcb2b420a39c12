"""Bytes to clean text."""

import codecs
import re
import unicodedata
from collections.abc import Callable

from factloom.errors import UnreadableError
from factloom.text.legacy import WESTERN, guess_encoding

# UTF-32's little-endian mark begins with UTF-16's, so it goes first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_STRAY = re.compile("[\udc80-\udcff]")
_CONTROL = re.compile("[\x01-\x08\x0e-\x1a\x1c-\x1f]")
_SAMPLE = 4_096
_CHARACTERS_A_STRAY_NUL = 200
_BINARY = "it holds binary data, and no text; leave it out with --exclude"
_SURROGATE = re.compile("[\ud800-\udfff]")


def decode(data: bytes, encoding: str | None = None, warn: Callable[[str], None] = lambda warning: None) -> str:
    """A byte-order mark settles the encoding, then `encoding`, and otherwise it is worked out."""
    encoding = _wide_encoding(data) or (None if data.startswith(codecs.BOM_UTF8) else encoding)
    try:
        text = data.decode(encoding) if encoding else _decode_unmarked(data.removeprefix(codecs.BOM_UTF8), warn)
    except UnicodeDecodeError as error:
        raise UnreadableError(
            f"it is not {encoding} text at byte {error.start}; check the file, and any --encoding"
        ) from error
    text = text.rstrip("\0\x1a")
    if text.count("\0") > len(text) // _CHARACTERS_A_STRAY_NUL or len(_CONTROL.findall(text, 0, _SAMPLE)) > max(
        3, 0.05 * min(len(text), _SAMPLE)
    ):
        raise UnreadableError(_BINARY)
    return tidy(text.removeprefix("\ufeff").replace("\0", ""))


def opening(data: bytes) -> str:
    """The start of a file, read well enough to tell its format."""
    return data.decode(_wide_encoding(data) or "utf-8-sig", "replace").replace("\r\n", "\n")


def _wide_encoding(data: bytes) -> str | None:
    if marked := next((name for mark, name in _MARKS if data.startswith(mark)), None):
        return marked
    # Without a mark, UTF-16 shows by the zero in every other byte of Latin text.
    even, odd = (data[start:_SAMPLE:2].count(0) for start in (0, 1))
    is_wide = (
        len(data) % 2 == 0 and max(even, odd) > 0.3 * min(len(data), _SAMPLE) and 20 * min(even, odd) < max(even, odd)
    )
    return ("utf-16-le" if odd > even else "utf-16-be") if is_wide and len(data) > 4 else None


def _decode_unmarked(data: bytes, warn: Callable[[str], None]) -> str:
    text = data.decode("utf-8", "surrogateescape")
    strays = len(_STRAY.findall(text))
    if not strays:
        return text
    if b"\0" in data.rstrip(b"\0"):
        raise UnreadableError(_BINARY)
    if len(text) - len(text.encode("ascii", "ignore")) >= 3 * strays:
        warn(f"{strays} bytes are not UTF-8 like the rest, and were read as Windows-1252")
        return _STRAY.sub(lambda stray: stray[0].encode("utf-8", "surrogateescape").decode(WESTERN, "replace"), text)
    guess = guess_encoding(data)
    try:
        text = data.decode(guess or "ascii")
    except UnicodeDecodeError as error:
        raise UnreadableError(
            "its encoding cannot be told, or it is binary; name the encoding with --encoding"
        ) from error
    if guess != WESTERN:
        warn(f"it was read as {guess}; if that is wrong, name the encoding with --encoding")
    return text


def tidy(text: str) -> str:
    """One spelling for line ends and accents, whichever system saved the text."""
    return unicodedata.normalize("NFC", storable(text).replace("\r\n", "\n").replace("\r", "\n"))


def storable(text: str) -> str:
    """Replace halves of surrogate pairs, which JSON can hold and UTF-8 cannot. Offsets do not move."""
    return _SURROGATE.sub("\ufffd", text)


def one_line(text: str) -> str:
    return " ".join(text.split())
