"""Judge whether a capital letter marks a name, or only a sentence's start, a headline or a label."""

import re
from collections import Counter

from factloom.extract.rules.names.candidates import SMALL_WORDS, is_capitalised, is_quoted
from factloom.extract.rules.tokens import Token, TokenizedSentence
from factloom.extract.rules.words.grammar import FUNCTION_WORDS, PREPOSITIONS, is_adverb, is_finite, word_set
from factloom.extract.rules.words.known_names import GIVEN_NAMES, PLACES
from factloom.extract.rules.words.nouns import HEAD_TYPES, PERSON_NOUNS, ROLE_MODIFIERS, ROLES, THING_HEADS, TITLES
from factloom.extract.rules.words.vocabulary import CALENDAR, COMPASS, INTERJECTIONS, LABELS, NUMBERS, is_common
from factloom.text.names import LEGAL_SUFFIXES

_BEFORE_A_START = word_set(": . ! ? | • — -- - > # … ~")
_NEVER_ALONE = FUNCTION_WORDS | INTERJECTIONS | CALENDAR | LABELS | NUMBERS | COMPASS | ROLES | TITLES | ROLE_MODIFIERS
_NEVER_ALONE |= LEGAL_SUFFIXES | word_set("jr sr st mom mum mommy dad daddy god black best")
# The plural of an abbreviation, a financial period, a decade, or a word made from a name.
_CODE = re.compile(r"[A-Z]{2,4}s|(?:[HQ]\d)?[FC]Y[\d-]+|\w+(?:ent|irt|ort|ift|ixt|ght|net)ies|[A-Z]+-[a-z]+|.*-ish")
ALSO_ACRONYMS = word_set("us who")
_WORDS_TO_A_VERB = 25


class CaseCounts:
    """How often each word is written in lower case, and how often with a capital that its position does not explain."""

    def __init__(self, sentences: list[TokenizedSentence], title: str) -> None:
        self.title = title
        self.lower: Counter[str] = Counter()
        self.capital: Counter[str] = Counter()
        for sentence in sentences:
            for at, token in enumerate(sentence.tokens):
                if token.text.islower():
                    self.lower[token.word] += 1
                elif token.text[0].isupper() and not is_start(sentence.tokens, at):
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


def is_lone_name(tokens: list[Token], at: int, counts: CaseCounts) -> bool:
    """Whether one capitalised word is a name, judged by its position and by its use elsewhere in the document."""
    token = tokens[at]
    is_titled = at > 0 and tokens[at - 1].word in TITLES and tokens[at - 1].text[0].isupper()
    if token.word in _NEVER_ALONE and not (token.text.isupper() and token.word in ALSO_ACRONYMS):
        return is_titled and token.word not in FUNCTION_WORDS and tokens[at - 1].text.endswith(".")
    if re.fullmatch(r"[IVX]{2,}|[^X]\.?", token.text) or token.word.removesuffix("s") in PERSON_NOUNS:
        return False
    is_before_a_day = at + 1 < len(tokens) and tokens[at + 1].word in CALENDAR
    if _is_random(token.text) or (is_before_a_day and is_common(token.word)):
        return False
    if _CODE.fullmatch(token.text) or (counts.capital[token.text] < 3 and _is_counted(tokens, at)):
        return False
    is_label = at + 1 < len(tokens) and tokens[at + 1].word == ":" and at > 0 and tokens[at - 1].word[0].isdigit()
    if is_label and token.word not in GIVEN_NAMES:
        return False
    if token.word in GIVEN_NAMES and not counts.lower[token.word]:
        return True
    if not is_start(tokens, at):
        if is_common(token.word) and token.text.istitle() and counts.capital[token.text] < 2:
            # One capital on an ordinary word makes a name only where a name is called for.
            before = tokens[at - 1].word
            return is_titled or is_quoted(tokens, at) or before in PREPOSITIONS or is_finite(before)
        return is_titled or counts.capital[token.text] >= counts.lower[token.word] or not is_common(token.word)
    if counts.is_proper(token) or not token.text.istitle():
        is_ambiguous = counts.is_ordinary(token) and not token.word.endswith("ing") and counts.capital[token.text] < 2
        return not is_ambiguous or _acts_as_a_subject(tokens, at)
    if counts.title == token.text or counts.title.startswith(token.text + " ("):
        return True
    return not counts.is_ordinary(token) and token.word not in THING_HEADS and _acts_as_a_subject(tokens, at)


def _is_counted(tokens: list[Token], at: int) -> bool:
    """Whether a word is used as a common noun or a unit, as in "a Labrador" but not in "an Acme engineer"."""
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
    """Whether a word looks like random characters, as a key or the end of a short link does."""
    return len(text) > 7 and len(re.findall(r"[a-z][A-Z\d]|\d[A-Za-z]", text)) > 2


def is_headline(sentence: TokenizedSentence) -> bool:
    words = [token for token in sentence.tokens if token.start >= sentence.label_end and token.text[0].isalpha()]
    capitalised = [token for token in words if not token.text.islower()]
    if sentence.speaker or any(token.text.islower() and token.word not in SMALL_WORDS for token in words):
        return len(capitalised) > max(5, 0.6 * len(words)) and sum(
            is_common(token.word) for token in capitalised
        ) > 0.45 * len(words)
    shouts = all(token.text.isupper() for token in words)
    return sentence.is_heading or shouts or any(is_common(token.word) for token in capitalised)


def is_fragment(tokens: list[Token]) -> bool:
    """Whether tokens are a caption, a label or a table row, which has few verbs or none, and no full stop."""
    if any(token.word in (".", "!", "?") for token in tokens[-2:]):
        return False
    verbs = sum(token.text.islower() and is_finite(token.word) for token in tokens)
    return verbs * _WORDS_TO_A_VERB < len(tokens)


def is_boilerplate(tokens: list[Token], part: range) -> bool:
    """Whether a run in a fragment is likely a label. Capitals mean little there, so ordinary words are not trusted."""
    words = [token.word for token in tokens[part.start : part.stop]]
    if " ".join(words) in PLACES or (len(words) > 1 and (words[0] in GIVEN_NAMES or words[-1] in HEAD_TYPES)):
        return False
    return len(words) != 2 or any(is_common(word) or not word[0].isalpha() for word in words)
