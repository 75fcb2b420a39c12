"""What the name of a table or a column says, whether it is in camel case, in snake case or in plain words."""

from pathlib import PurePosixPath

import regex

Words = tuple[str, ...]

_WORD = regex.compile(r"\p{Lu}+(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{Lo}\p{Lm}\p{M}]+|\p{N}+")
_IDENTIFIERS = {"id", "uuid", "guid", "key", "pk", "fk", "ref", "code", "no", "nr", "num", "number"}
_PREPOSITIONS = {"to", "by", "of", "via", "from", "for", "with", "at", "in"}
# These say how a table is stored, and not what it holds.
_STORAGE_MARKS = {"tbl", "dim"}
_STORAGE_NAMES = {"table", "sheet", "part", "data", "export"}
# Too many plain words end in "id" for that to be split off too.
_RUN_TOGETHER = regex.compile(r"(.{4,})(key|num|number|code)")
_IRREGULAR = {"people": "person", "children": "child", "men": "man", "women": "woman", "series": "series"}
_ENDINGS = [
    (r"(mov|cook|calor|\bt)ies$", r"\1ie"),
    (r"ies$", "y"),
    (r"(ss|x|ch|sh|[^aeo]us|ias)es$", r"\1"),
    (r"(?<![su]|si|\bnew|\balia)s$", ""),
]
_SHORTEST_ABBREVIATION = 3


def words_in(name: str) -> Words:
    return tuple(word.lower() for word in _WORD.findall(name))


def column_words(name: str) -> Words:
    """Return the words of a column's name, of which `orderkey` has two."""
    words = words_in(name)
    joined = _RUN_TOGETHER.fullmatch(words[-1]) if words else None
    return (*words[:-1], *joined.groups()) if joined else words


def table_words(file: str, table: str) -> Words:
    """Return the words of the nearest name that says what a table holds: its own, its file's or its folder's."""
    path = PurePosixPath(file)
    spelt = (words_in(name) for name in (table, path.stem, path.parent.name))
    names = [tuple(word for word in words if word not in _STORAGE_MARKS and not word.isdigit()) for words in spelt]
    return min(filter(None, names), key=_STORAGE_NAMES.issuperset, default=("records",))


def singular(words: Words) -> Words:
    *first, last = words
    ending = next((ending for ending in _ENDINGS if regex.search(ending[0], last)), None)
    return *first, _IRREGULAR.get(last) or (regex.sub(ending[0], ending[1], last) if ending else last) or last


def is_identifier(words: Words) -> bool:
    """Tell whether a column is named as `id`, `order_no` and `id_customer` are."""
    return bool(words) and (words[-1] in _IDENTIFIERS or words[0] in ("id", "fk"))


def ends_in_preposition(words: Words) -> bool:
    return len(words) > 1 and words[-1] in _PREPOSITIONS


def stem(words: Words) -> Words:
    """Return what a column's name says besides that it is an identifier."""
    while is_identifier(words):
        words = words[:-1] if words[-1] in _IDENTIFIERS else words[1:]
    return words


def is_named_for(words: Words, noun: Words) -> bool:
    """Tell whether a column has the plain name of a thing's identifier, such as `order`, `order_id` or `orderid`."""
    joined = "".join(noun)
    if is_identifier(words) and stem(words):
        return "".join(singular(stem(words))) == joined
    return "".join(words) in (joined, f"{joined}id")


def abbreviates(short: str, word: str) -> bool:
    """Tell whether a word is cut short as `cust` is, or also keeps one later letter as `dept` does."""
    opening = short[:-1] if len(short) > _SHORTEST_ABBREVIATION and short[-1] in word[len(short) :] else short
    return _SHORTEST_ABBREVIATION <= len(short) < len(word) and word.startswith(opening)
