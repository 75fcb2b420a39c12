"""Tell prose from headlines, captions and tables, whose capitals mean little."""

from factloom.extract.rules.grammar import (
    is_finite,
)
from factloom.extract.rules.known_names import GIVEN_NAMES, PLACES
from factloom.extract.rules.lines import Line, Token
from factloom.extract.rules.nouns import HEAD_TYPES
from factloom.extract.rules.runs import SMALL_WORDS
from factloom.extract.rules.vocabulary import (
    is_common,
)

_WORDS_TO_A_VERB = 25


def is_headline(line: Line) -> bool:
    words = [token for token in line.tokens if token.start >= line.label_end and token.text[0].isalpha()]
    capitalised = [token for token in words if not token.text.islower()]
    if line.speaker or any(token.text.islower() and token.word not in SMALL_WORDS for token in words):
        return len(capitalised) > max(5, 0.6 * len(words)) and sum(
            is_common(token.word) for token in capitalised
        ) > 0.45 * len(words)
    shouts = all(token.text.isupper() for token in words)
    return line.is_heading or shouts or any(is_common(token.word) for token in capitalised)


def is_fragment(tokens: list[Token]) -> bool:
    """A caption, a label or a row of a table: it has no verb, or is a string of items, and has no full stop."""
    if any(token.word in (".", "!", "?") for token in tokens[-2:]):
        return False
    verbs = sum(token.text.islower() and is_finite(token.word) for token in tokens)
    return verbs * _WORDS_TO_A_VERB < len(tokens)


def is_furniture(tokens: list[Token], part: range) -> bool:
    """Outside a sentence, capitals mark labels too, so only a name with no ordinary word in it is trusted."""
    words = [token.word for token in tokens[part.start : part.stop]]
    if " ".join(words) in PLACES or (len(words) > 1 and (words[0] in GIVEN_NAMES or words[-1] in HEAD_TYPES)):
        return False
    return len(words) != 2 or any(is_common(word) or not word[0].isalpha() for word in words)
