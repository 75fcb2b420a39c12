"""Bytes to clean text."""

import codecs
import re
import unicodedata

from factloom.errors import UnreadableError

# UTF-32's little-endian mark begins with UTF-16's, so it goes first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_SURROGATE = re.compile("[\ud800-\udfff]")


def decode(data: bytes) -> str:
    """Read UTF-8, or the encoding that a byte-order mark names. Others are refused, not guessed."""
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), "utf-8-sig")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UnreadableError(f"line {line} is not UTF-8 text; save the file as UTF-8") from error
    if "\0" in text:
        raise UnreadableError("it holds binary data; save it as UTF-8 text")
    return tidy(text)


def tidy(text: str) -> str:
    """One spelling for line ends and accents, whichever system saved the text."""
    return unicodedata.normalize("NFC", storable(text).replace("\r\n", "\n").replace("\r", "\n"))


def storable(text: str) -> str:
    """Replace halves of surrogate pairs, which JSON can hold and UTF-8 cannot. Offsets do not move."""
    return _SURROGATE.sub("\ufffd", text)


def one_line(text: str) -> str:
    return " ".join(text.split())
