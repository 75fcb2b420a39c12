"""What a passage is about, and the text and terms that it is searched by."""

import re

from factloom.records import EntityRow, PassageRow, ReportRow, digest
from factloom.text.names import name_key, name_words

# Rows of the term table that count passages and their terms. No real term holds a space.
PASSAGE_COUNT = " passages"
TERM_COUNT = " terms"

LONGEST_SUBJECT_WORDS = 12
_HEADING = re.compile(r"#{1,6}[ \t]+(.+)")
_OPENING = re.compile(r"([^\n(,.:;]{2,80}?)\s*(?:\(|,|\s(?:is|was|are|were)\s)")


def subject_keys(passage: PassageRow) -> set[str]:
    """Its title, with and without a trailing parenthesis; else its heading or its opening name."""
    subject = passage.title or _inferred_subject(passage.text)
    keys = {name_key(subject), " ".join(name_words(subject))} if subject else set()
    return {key for key in keys if 0 < len(key.split()) <= LONGEST_SUBJECT_WORDS}


def searched_text(row: PassageRow | EntityRow | ReportRow) -> str:
    if isinstance(row, PassageRow):
        return f"{row.title}\n{row.text}" if row.title else row.text
    if isinstance(row, EntityRow):
        return f"{row.name}: {row.description}" if row.description else row.name
    return f"{row.title}\n{row.summary}"


def vector_key(embedder: str, text: str) -> str:
    return digest(embedder, text)


def _inferred_subject(text: str) -> str | None:
    if heading := _HEADING.match(text):
        return heading[1]
    opening = _OPENING.match(text)
    words = opening[1].split() if opening else []
    is_name = bool(words) and 2 * sum(not word.islower() for word in words) > len(words)
    return " ".join(words) if is_name else None
