"""Whether one capitalised word is a name, by its place in the sentence and its use elsewhere in the document."""

import re
from collections import Counter

from factloom.extract.rules.grammar import (
    FUNCTION_WORDS,
    PREPOSITIONS,
    is_adverb,
    is_finite,
    word_set,
)
from factloom.extract.rules.known_names import GIVEN_NAMES
from factloom.extract.rules.lines import Line, Token
from factloom.extract.rules.nouns import PERSON_NOUNS, ROLE_MODIFIERS, ROLES, THING_HEADS, TITLES
from factloom.extract.rules.runs import is_capitalised, is_quoted
from factloom.extract.rules.vocabulary import (
    CALENDAR,
    COMPASS,
    INTERJECTIONS,
    LABELS,
    NUMBERS,
    is_common,
)
from factloom.text.names import LEGAL_SUFFIXES

_BEFORE_A_START = word_set(": . ! ? | • — -- - > # … ~")
_NEVER_ALONE = FUNCTION_WORDS | INTERJECTIONS | CALENDAR | LABELS | NUMBERS | COMPASS | ROLES | TITLES | ROLE_MODIFIERS
_NEVER_ALONE |= LEGAL_SUFFIXES | word_set("jr sr st mom mum mommy dad daddy god black best")
# The plural of an abbreviation, a financial period, a decade, or a word made from a name.
_CODE = re.compile(r"[A-Z]{2,4}s|(?:[HQ]\d)?[FC]Y[\d-]+|\w+(?:ent|irt|ort|ift|ixt|ght|net)ies|[A-Z]+-[a-z]+|.*-ish")
ALSO_ACRONYMS = word_set("us who")


class Usage:
    """How often each word is written in lower case, and how often with a capital that its position does not explain."""

    def __init__(self, lines: list[Line], title: str) -> None:
        self.title = title
        self.lower: Counter[str] = Counter()
        self.capital: Counter[str] = Counter()
        for line in lines:
            for at, token in enumerate(line.tokens):
                if token.text.islower():
                    self.lower[token.word] += 1
                elif token.text[0].isupper() and not is_start(line.tokens, at):
                    self.capital[token.text] += 1

    def is_proper(self, token: Token) -> bool:
        return self.capital[token.text] > self.lower[token.word]

    def is_ordinary(self, token: Token) -> bool:
        return self.lower[token.word] > 0 or is_common(token.word)


def is_start(tokens: list[Token], at: int) -> bool:
    if at == 0 or tokens[at - 1].word in _BEFORE_A_START or (tokens[at - 1].word == ")" and is_common(tokens[at].word)):
        return True
    if tokens[at - 1].word in ('"', "'"):
        is_opening = tokens[at - 1].end == tokens[at].start
        return not is_quoted(tokens, at) if is_opening else at > 1 and tokens[at - 2].word in ".!?"
    return at < 4 and not any(token.text[0].isalpha() for token in tokens[:at]) and not tokens[at - 1].text.isdigit()


def is_lone_name(tokens: list[Token], at: int, usage: Usage) -> bool:
    token = tokens[at]
    is_titled = at > 0 and tokens[at - 1].word in TITLES and tokens[at - 1].text[0].isupper()
    if token.word in _NEVER_ALONE and not (token.text.isupper() and token.word in ALSO_ACRONYMS):
        return is_titled and token.word not in FUNCTION_WORDS and tokens[at - 1].text.endswith(".")
    if re.fullmatch(r"[IVX]{2,}|[^X]\.?", token.text) or token.word.removesuffix("s") in PERSON_NOUNS:
        return False
    is_before_a_day = at + 1 < len(tokens) and tokens[at + 1].word in CALENDAR
    if _is_random(token.text) or (is_before_a_day and is_common(token.word)):
        return False
    if _CODE.fullmatch(token.text) or (usage.capital[token.text] < 3 and _is_counted(tokens, at)):
        return False
    is_label = at + 1 < len(tokens) and tokens[at + 1].word == ":" and at > 0 and tokens[at - 1].word[0].isdigit()
    if is_label and token.word not in GIVEN_NAMES:
        return False
    if token.word in GIVEN_NAMES and not usage.lower[token.word]:
        return True
    if not is_start(tokens, at):
        if is_common(token.word) and token.text.istitle() and usage.capital[token.text] < 2:
            # One capital on an ordinary word makes a name only where a name is called for.
            before = tokens[at - 1].word
            return is_titled or is_quoted(tokens, at) or before in PREPOSITIONS or is_finite(before)
        return is_titled or usage.capital[token.text] >= usage.lower[token.word] or not is_common(token.word)
    if usage.is_proper(token) or not token.text.istitle():
        is_doubtful = usage.is_ordinary(token) and not token.word.endswith("ing") and usage.capital[token.text] < 2
        return not is_doubtful or _acts_as_a_subject(tokens, at)
    if usage.title == token.text or usage.title.startswith(token.text + " ("):
        return True
    return not usage.is_ordinary(token) and token.word not in THING_HEADS and _acts_as_a_subject(tokens, at)


def _is_counted(tokens: list[Token], at: int) -> bool:
    """In "a Labrador" and "7 Kg", the word names a kind. In "a Brenlow engineer" it is a name."""
    before = tokens[at - 1].word if at else ""
    following = tokens[at + 1].word if at + 1 < len(tokens) else ""
    is_head = not following[:1].isalnum() or following in FUNCTION_WORDS
    is_unit = before.replace(".", "").isdigit() and len(before) < 4 and len(tokens[at].text) < 4
    is_code = len(tokens[at].text) < 4 and tokens[at].text.isupper() and "/" in (before, following)
    is_one = before in ("a", "an", "my", "your") and is_head and not following.startswith(("-", "'"))
    return is_unit or is_code or (is_one and tokens[at].text[0].isupper())


def _acts_as_a_subject(tokens: list[Token], at: int) -> bool:
    following = [token.word for token in tokens[at + 1 : at + 4]] + [""] * 3
    word = next((word for word in following if not is_adverb(word) and word not in ("no", "longer", "never")), "")
    if word != following[0] and not is_finite(word):
        return False
    if word in ("are", "were", "have", "do") or (tokens[at].word.endswith("ing") and word != "'s"):
        return False
    if word == ",":
        return following[1] in ("who", "which", "also", "formerly") or (
            following[1] in ("a", "an") and _closes(tokens, at)
        )
    if word == "and":
        return at + 2 < len(tokens) and is_capitalised(tokens[at + 2])
    return word in ("'s", "(", "-based") or word in TITLES or is_finite(word)


def _closes(tokens: list[Token], at: int) -> bool:
    return any(token.word == "," for token in tokens[at + 3 : at + 12])


def _is_random(text: str) -> bool:
    """The tail of a short link, or a key."""
    return len(text) > 7 and len(re.findall(r"[a-z][A-Z\d]|\d[A-Za-z]", text)) > 2
