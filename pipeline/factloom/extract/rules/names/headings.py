"""Find the headings that are a person's full name, as on a staff page whose text goes on with the given name."""

from collections.abc import Iterable

from factloom.extract.rules.tokens import TokenizedSentence
from factloom.extract.rules.words.grammar import is_finite
from factloom.extract.rules.words.known_names import GIVEN_NAMES
from factloom.extract.rules.words.nouns import ALSO_SURNAMES, THING_HEADS
from factloom.extract.rules.words.vocabulary import LABELS, is_common
from factloom.text.names import has_personal_shape


def heading_text(sentence: TokenizedSentence, text: str) -> str:
    return " ".join(text[sentence.bounds.start : sentence.bounds.end].strip("#* \t").split())


def is_full_name(heading: str) -> bool:
    """Whether a heading could be nothing but a name. "Laura Leaves" and "Laura Update" are headlines."""
    words = heading.lower().split()
    return (
        has_personal_shape(heading.split())
        and all(word.strip(".").replace("-", "").isalpha() for word in words)
        and (words[0] in GIVEN_NAMES or not is_common(words[0]))
        and not any(is_finite(word) or word in LABELS for word in words[1:])
        and all(word in ALSO_SURNAMES or not (is_common(word) or word in THING_HEADS) for word in words[1:] if word[1:])
    )


def names_above(sentences: Iterable[TokenizedSentence], text: str, title: str) -> list[str]:
    """For each sentence, the nearest full name among the headings that it stands under and the title, or ""."""
    open_sections = {0: title if is_full_name(title) else ""}
    names = []
    for sentence in sentences:
        if sentence.is_heading:
            line, heading = text[sentence.bounds.start : sentence.bounds.end], heading_text(sentence, text)
            level = max(1, len(line) - len(line.lstrip("#")))
            open_sections = {at: name for at, name in open_sections.items() if at < level}
            open_sections[level] = heading if is_full_name(heading) else ""
        names.append(next(filter(None, reversed(open_sections.values())), ""))
    return names
