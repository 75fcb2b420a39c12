"""Tell which language a text is in."""

import re
import threading
from importlib.util import find_spec
from typing import Any

from factloom.core.caches import shared_cache

ENGLISH = "en"

_WORD = re.compile(r"[^\W\d_]+")
# Common English words that are rare in other languages.
_ENGLISH_WORDS = "the and with that from his she they which were have this you its their are been who would"
_ONLY_ENGLISH = frozenset(_ENGLISH_WORDS.split())
_LEAST_ENGLISH_SHARE = 0.03
_MOST_FOREIGN_LETTERS = 0.03
_CHARACTERS_READ = 2_000
# A difference in log likelihood that a few names cannot cause.
_CLEAR_LEAD = 10
_loading = threading.Lock()


def is_plainly_english(text: str) -> bool:
    """A quick test, which spares most English text the second that the identifier takes to load."""
    words = _WORD.findall(text)
    letters = "".join(words)
    foreign_letters = len(letters) - len(letters.encode("ascii", "ignore"))
    english_words = sum(word in _ONLY_ENGLISH for word in words)
    return english_words >= _LEAST_ENGLISH_SHARE * len(words) and foreign_letters <= _MOST_FOREIGN_LETTERS * len(
        letters
    )


def language_of(text: str) -> str:
    """The code of the likeliest language whose words for dates are known. English wins where it is close."""
    if is_plainly_english(text):
        return ENGLISH
    scores = _scores(text)
    best = next(code for code in scores if find_spec(f"dateparser.data.date_translation_data.{code}"))
    return ENGLISH if text.isascii() and scores[best] - scores[ENGLISH] < _CLEAR_LEAD / 2 else best


def could_be_in(language: str, text: str) -> bool:
    """False only if another language is far likelier."""
    if is_plainly_english(text):
        return language == ENGLISH
    scores = _scores(text)
    return max(scores.values()) - scores[language] < _CLEAR_LEAD


def _scores(text: str) -> dict[str, float]:
    """Log likelihoods by language, the best first."""
    # Chunks are checked in many threads, and each would otherwise load 100 MB of its own.
    with _loading:
        identifier = _identifier()
    return dict(identifier.rank(text[:_CHARACTERS_READ]))


@shared_cache()
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE)
