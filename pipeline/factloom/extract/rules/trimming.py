"""Take from a run of capitalised words what is no part of a name."""

from factloom.extract.rules.grammar import word_set
from factloom.extract.rules.known_names import GIVEN_NAMES
from factloom.extract.rules.lines import Token
from factloom.extract.rules.nouns import NOBILITY, ROLE_MODIFIERS, ROLES, STAFF, THING_HEADS, TITLES
from factloom.extract.rules.runs import SMALL_WORDS
from factloom.extract.rules.vocabulary import LABELS, is_common, is_nationality

_NEVER_FIRST = SMALL_WORDS | {"'s", "during"}
# Where a caption or a heading has run into the next sentence, that sentence's first word clings to the name.
_NEVER_LAST = (_NEVER_FIRST - {"a", "v"}) | word_set(
    "after as but if it like that there these they this we when where while"
)
_NAMED_DAYS = (("black", "friday"), ("cyber", "monday"), ("good", "friday"))


def without_titles(tokens: list[Token], run: range) -> list[range]:
    """ "Acme Chief Executive Jane Doe" gives "Acme" and "Jane Doe"."""
    words = [tokens[at].word for at in run]
    titles = [at for at, word in enumerate(words) if word.removeprefix("ex-") in TITLES]
    if words[0] in NOBILITY and len(words) > 2 and words[1] != "of" and words[-1] not in THING_HEADS:
        return [run[1:]]
    if len(words) > 2 and words[-2] in GIVEN_NAMES and (words[-3] in ROLES or words[-3] in LABELS) and not titles:
        return [part for part in (run[:-3], run[-2:]) if part]
    if len(words) > 3 and not titles and _is_acronym(tokens[run[-3]]) and not any(map(is_common, words[-2:])):
        return [run[:-3], run[-2:]]
    if not titles or (words[-1] in THING_HEADS and words[-1] != "state"):
        return [run]
    first = last = titles[-1]
    after = words[last + 1 :]
    if words[last] in ("mrs", "miss") and len(after) == 1:
        return [run[last:]]
    if words[last] in ("general", "justice", "master") and all(map(is_common, after)) and not set(words) <= TITLES:
        return [run]
    if words[last] == "officer" and "chief" in words[:last]:
        first = words.index("chief")
    while first and (words[first - 1] in TITLES or words[first - 1] in ROLE_MODIFIERS):
        first -= 1
    return [part for part in (run[:first], run[last + 1 :]) if part]


def trimmed(tokens: list[Token], part: range) -> range:
    """Without loose small words, a stray letter or label, or the nationality before a person."""
    while part and tokens[part.start].word in _NEVER_FIRST:
        part = part[1:]
    while part and tokens[part[-1]].word in _NEVER_LAST and not _is_acronym(tokens[part[-1]]):
        part = part[:-1]
    if part and part.stop < len(tokens) and (tokens[part[-1]].word, tokens[part.stop].word) in _NAMED_DAYS:
        part = part[:-1]
    if len(part) < 2:
        return part
    first, rest = tokens[part.start], [tokens[at].word for at in part[1:]]
    is_letter = len(first.text) == 1 and first.text not in "XZ" and rest[0].isalpha() and not is_common(rest[0])
    is_label = len(rest) > 1 and first.word in LABELS and first.text.isupper()
    is_label |= len(rest) == 2 and is_common(first.word) and not is_common(rest[1]) and _ends_a_post(tokens, part.start)
    is_calling = first.word in STAFF or first.word.endswith("ologist")
    is_label |= len(rest) == 2 and is_calling and THING_HEADS.isdisjoint(rest)
    is_personal = len(rest) > 1 and (rest[0] in GIVEN_NAMES or ("-" in first.word and not any(map(is_common, rest))))
    return (
        part[1:]
        if first.word.endswith("-year-old") or is_letter or is_label or (is_personal and is_nationality(first.word))
        else part
    )


def _ends_a_post(tokens: list[Token], at: int) -> bool:
    """Sales in "Director of Sales Ann Lee"."""
    return at > 1 and tokens[at - 1].word == "of" and tokens[at - 2].word in ROLES and tokens[at - 2].text.istitle()


def _is_acronym(token: Token) -> bool:
    """Two capitals, such as a post in "Acme MD Ann Lee"."""
    return len(token.text) == 2 and token.text.isalpha() and token.text.isupper()
