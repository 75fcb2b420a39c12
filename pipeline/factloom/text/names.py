"""Name keys: what two spellings of one name have in common."""

import re

from factloom.core.caches import shared_cache
from factloom.text.terms import UNSPACED, fold

NAME_KEY_VERSION = 1

HONORIFICS = frozenset({"dr", "mr", "mrs", "ms", "miss", "mx", "prof", "professor", "sir", "dame", "rev"})
# "Mrs Lee" is not "Mr Lee", so before a lone name these are part of it.
_TELLING_HONORIFICS = frozenset({"mrs", "miss"})
_LEGAL_SUFFIXES = "ab ag bv co company corp corporation gmbh inc incorporated limited llc llp ltd nv oy plc pty sa"
LEGAL_SUFFIXES = frozenset(_LEGAL_SUFFIXES.split())
_PARTICLES = frozenset({"al", "bin", "da", "de", "del", "der", "di", "du", "la", "le", "van", "von"})
_IMPERSONAL_WORDS = """
    the new north south east west northern southern eastern western central upper lower great greater old united
    national international royal federal general real air saint st. san santa fort port lake mount cape
    academy act agency airport army association award bank bay board bridge center centre church city club college
    commission committee council county court cup day department district division force foundation government group
    hall hospital house institute island league library ministry mountain museum navy office park party prize project
    province republic river road school sea series society state station street system team union university valley
    war
"""
_IMPERSONAL = frozenset(_IMPERSONAL_WORDS.split()) | LEGAL_SUFFIXES

# Symbols stay, so that C, C++ and C# differ; so does the point in a version number.
NAME_WORD = re.compile(rf"[{UNSPACED}]|\d+(?:\.\d+)+|[^\W_{UNSPACED}]+[+#]*|&")
_DOTTED_INITIALS = re.compile(r"\b(?:[^\W\d_]\.){2,}|\b(?:[^\W\d_]\.)+[^\W\d_]\b")
_QUALIFIER = re.compile(r"(.*\S)\s*\(([^()]+)\)\s*", re.DOTALL)


def split_qualifier(name: str) -> tuple[str, str]:
    """ "Mercury (planet)" gives "Mercury" and "planet"."""
    match = _QUALIFIER.fullmatch(name)
    return (match[1], match[2].strip()) if match else (name, "")


def name_words(text: str) -> list[str]:
    undotted = _DOTTED_INITIALS.sub(lambda match: match[0].replace(".", ""), fold(text))
    return ["and" if word == "&" else word for word in NAME_WORD.findall(undotted)]


def without_honorific(name: str) -> str:
    first, *rest = name.split() or [""]
    return " ".join(rest) if len(rest) > 1 and fold(first).rstrip(".") in HONORIFICS else name


@shared_cache(200_000)
def name_key(name: str) -> str:
    """A name without case, accents, punctuation, qualifier, article, honorific or legal suffix."""
    words = name_words(split_qualifier(name)[0])
    if len(words) > 1 and words[0] == "the":
        del words[0]
    while len(words) > 1 and words[0] in HONORIFICS and (len(words) > 2 or words[0] not in _TELLING_HONORIFICS):
        del words[0]
    while len(words) > 1 and words[-1] in LEGAL_SUFFIXES:
        del words[-2 if len(words) > 2 and words[-2] == "and" else -1 :]
    return " ".join(words) or name.strip()


def has_personal_shape(words: list[str]) -> bool:
    """Two to four capitalised words, none of which marks a place, a body or a product."""
    is_capitalized = all(word.lstrip("\"'“‘")[:1].isupper() or word in _PARTICLES for word in words)
    return (
        2 <= len(words) <= 4 and is_capitalized and not words[-1].isupper() and _IMPERSONAL.isdisjoint(map(fold, words))
    )


def initials(key: str) -> set[str]:
    """The acronyms that a name of several words may go by."""
    words = key.split()
    main_words = [word for word in words if word not in ("of", "and", "the", "for", "de", "on", "in")]
    return {"".join(word[0] for word in choice) for choice in (words, main_words) if len(choice) > 1}


@shared_cache(50_000)
def snake_case(phrase: str) -> str:
    """A relation or a type as it is stored: "Works at" and "worksAt" give `works_at`."""
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", phrase).lower()))
