"""Which encoding a text is in, when it is not UTF-8 and has no byte-order mark."""

import re
from contextlib import suppress

WESTERN = "cp1252"

_SAMPLE_BYTES = 200_000
_HIGH_RUN = re.compile(rb"[\x80-\xff]+")
_KANA = re.compile("[\u3041-\u30ff]")
# Detectors mistake these for one another on little text, so they are told apart by the letters that they give.
_LATIN = {
    WESTERN: ["àâæçéèêëîïôœùûüÿ", "äöüßé", "áéíñóúü", "àáâãçéêíóôõú", "àèéìòù", "åäöæøé", "áðéíóúýþæö"],
    "cp1250": ["áčďéěíňóřšťúůýž", "ąćęłńóśźż", "áéíóöőúüű", "čćđšž", "ăâîşţ", "áäčďéíĺľňóôŕšťúýž"],
    "iso8859_2": ["áčďéěíňóřšťúůýž", "ąćęłńóśźż"],
    "cp1254": ["çğıöşüâ"],
    "mac_roman": [],
    "cp850": [],
}
_OTHERS = [
    "cp932",
    "euc_jp",
    "gb18030",
    "big5",
    "cp949",
    "cp1251",
    "koi8_r",
    "cp866",
    "cp1253",
    "cp1255",
    "cp1256",
    "cp874",
]
_ODD = re.compile(r"[^\W\d_][^\w\s\x00-\x7f’‘“”–—…·®™°«»\xad][^\W\d_]|[a-z][^\x00-\x7fa-z]|\w[³¹²¼½¾]\w|\ufffd")


def guess_encoding(data: bytes) -> str | None:
    first = _HIGH_RUN.search(data)
    start = data.rfind(b"\n", 0, first.start()) + 1 if first else 0
    sample = data[start : start + _SAMPLE_BYTES]
    sample = sample[: sample.rfind(b"\n") + 1] or sample if len(sample) == _SAMPLE_BYTES else sample
    for encoding in ("cp932", "euc_jp"):
        with suppress(UnicodeDecodeError):
            foreign = [character for character in sample.decode(encoding) if not character.isascii()]
            if len(_KANA.findall("".join(foreign))) >= max(2, 0.15 * len(foreign)):
                return encoding
    runs = [len(run) for run in _HIGH_RUN.findall(sample)]
    # Accents stand alone among plain letters, and other scripts come in runs.
    if sum(length for length in runs if length > 2) < 0.4 * sum(runs):
        return min(_LATIN, key=lambda encoding: _strangeness(sample.decode(encoding, "replace"), encoding))
    from charset_normalizer import from_bytes

    best = from_bytes(sample, cp_isolation=_OTHERS).best()
    return best.encoding if best else None


def _strangeness(text: str, encoding: str) -> float:
    """Symbols or capitals inside words count most, and then letters that no one language has together."""
    odd = sum(len(found) != 2 or found[1].isupper() or found[1] in "ƒ†‡‰ˆ˜‹›„‚¬¤¦" for found in _ODD.findall(text))
    letters = {letter.lower() for letter in set(text) if letter.isalpha() and not letter.isascii()}
    foreign = min((len(letters - set(alphabet)) for alphabet in _LATIN[encoding]), default=len(letters))
    return 3 * odd + min(foreign, 2) + (encoding != WESTERN) * (1.5 if len(letters) < 4 else 0.5)
