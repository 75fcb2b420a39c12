"""Split each sentence into tokens, and find its dates and, in a conversation, its speaker."""

import re
from collections import Counter
from typing import NamedTuple

from factloom.extract.findings import SplitDocument
from factloom.extract.rules.words.known_names import GIVEN_NAMES
from factloom.extract.rules.words.nouns import PERSON_NOUNS, THING_HEADS
from factloom.extract.rules.words.vocabulary import is_common
from factloom.extract.turns import Turns
from factloom.text.dates import FoundDate, find_dates
from factloom.text.sentences import Break, Sentence, is_heading

_TOKEN = re.compile(
    r"""
    [A-Za-z]++(?=[ ,])
    | (?P<markup>[*_`\[]+ | \]\([^()\s]*\) | \d{1,3}\] | \] | </?[a-z][^<>]{0,80}>)
    | (?:https?://|www\.|[a-z.]{1,30}\.(?:com|org|co|ly)/)\S*[\w/] | [\w.+-]{0,64}@[\w.-]*\w
    | (?:[A-Za-z]\.){2,} | (?<!\d\.)[A-HJ-Z]\.(?=\s+[A-Z]) | (?<=[a-z]\s)I\.(?=\s[A-Z][a-z]{4})
    | (?:Mrs?|Ms|Dr|Prof|Rev|St|Mt|Gen|Gov|Sen|Rep|Capt|Col|Lt|Sgt|Jr|Sr|Inc|Ltd|Corp|Co|Bros|No|vs)\.(?=[\s,'’])
    | [^\W_]+?(?=n['’]t\b) | n['’]t\b | (?<=[\w.])['’](?:[sSmd]|ll|re|ve)\b
    | \d+(?:[.,:]\d+)+
    | [^\W_]+(?:(?:[-&]|\.(?=[a-z\d])|['’](?!(?:[sSmdt]|ll|re|ve)\b))[^\W_]+)*(?:\+\+?|\#)?
    | -- | \S
    """,
    re.VERBOSE,
)
_SUFFIXED = re.compile(r"([A-Z].*?)-([a-z]+)")
_PLAIN = str.maketrans("’‘“”–", "''\"\"-")
_SPEAKER = re.compile(r"(?:[\[(][^\])\n]{1,30}[\])] )?\**([^\W\d_][\w.'-]*(?: [^\W\d_][\w.'-]*){0,2})\**:\**\s")


_PERSONAL = re.compile(r"[^\"“\n]*?\b(?:I|[Mm]y|[Yy]ou|[Ww]e)\b")


class Token(NamedTuple):
    """A word or a mark, with its offsets in the document."""

    text: str
    start: int
    end: int
    word: str
    """In lower case, with plain quotes and no points."""


class TokenizedSentence(NamedTuple):
    """A sentence with its tokens and dates.

    In a conversation, `speaker` is the label of the turn that it is in, and `label_end` is where that label stops.
    """

    bounds: Sentence
    passage: int
    tokens: list[Token]
    dates: list[FoundDate]
    is_heading: bool
    speaker: str
    label_end: int


def tokenize(document: SplitDocument) -> list[TokenizedSentence]:
    text = document.text
    numbered = [(number, bounds) for number, passage in enumerate(document.passages) for bounds in passage]
    given = {label.start(): label for label in Turns(document).labels}
    labels = given or _speaker_labels(text, [bounds for _, bounds in numbered])
    sentences = []
    speaker = ""
    for number, bounds in numbered:
        start, end = bounds.start, bounds.end
        label = labels.get(start)
        if label or (_starts_line(bounds) and not given):
            speaker = label[1] if label else ""
        dates = [
            found._replace(start=found.start + start, end=found.end + start)
            for found in find_dates(text[start:end], document.date)
        ]
        tokens = _tokens(text, label.start(1) if label else start, end)
        heading = is_heading(text[start : start + 8])
        sentences.append(
            TokenizedSentence(bounds, number, tokens, dates, heading, speaker, label.end() if label else start)
        )
    return sentences


def _starts_line(sentence: Sentence) -> bool:
    return sentence.after not in (Break.SENTENCE, Break.WORD)


def _speaker_labels(text: str, sentences: list[Sentence]) -> dict[int, re.Match[str]]:
    """A label is a speaker's if it looks like a name, and somewhere it is followed by talk of "I" or "you"."""
    matches = [_SPEAKER.match(text, sentence.start, sentence.end) for sentence in sentences if _starts_line(sentence)]
    labels = [match for match in matches if match and all(map(_may_name_a_speaker, match[1].split()))]
    speakers = {label[1] for label in labels if _PERSONAL.match(text, label.end(), label.end() + 120)}
    is_conversation = 3 * len(labels) > 2 * len(matches) and bool(speakers)
    # In other text, labels such as "Verdict:" are far commoner than speakers.
    turns = Counter(label[1] for label in labels)
    speakers = {
        name for name in speakers if name.lower().split()[0] in GIVEN_NAMES or (" " in name and turns[name] > 1)
    }
    return {label.start(): label for label in labels if is_conversation or label[1] in speakers}


def _may_name_a_speaker(text: str) -> bool:
    word = text.lower()
    if word in ("user", "assistant"):
        return True
    return text[0].isupper() and len(word) > 1 and not (is_common(word) or word in THING_HEADS or word in PERSON_NOUNS)


def _tokens(text: str, start: int, end: int) -> list[Token]:
    tokens = []
    for match in _TOKEN.finditer(text, start, end):
        if match.lastgroup:
            continue
        if (written := match[0]).isascii() and written.isalpha():
            tokens.append(Token(written, *match.span(), written.lower()))
            continue
        parts = _SUFFIXED.fullmatch(match[0]) if "-" in match[0] else None
        # "Oslo-based" holds a name, and "Ki-moon" is one.
        if parts and (is_common(parts[2]) or parts[2].endswith("ed")) and not is_common(parts[1].lower()):
            cut = match.start() + parts.end(1)
            tokens += [_token(parts[1], match.start()), _token(text[cut : match.end()], cut)]
        else:
            tokens.append(_token(match[0], match.start()))
    return tokens


def _token(text: str, start: int) -> Token:
    word = text.lower() if text.isascii() else text.lower().translate(_PLAIN)
    if word[-1] == "." and len(word) > 1:
        word = word.replace(".", "")
    return Token(text, start, start + len(text), "~" if " " in word else word)
