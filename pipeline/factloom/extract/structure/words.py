"""Tell names from ordinary words. The rule extractor's lists are slow to load, and most documents never need them."""

import re
from collections.abc import Sequence


def is_given_name(word: str) -> bool:
    from factloom.extract.rules.words.known_names import GIVEN_NAMES

    return word in GIVEN_NAMES


def are_ordinary(words: Sequence[str]) -> bool:
    """Whether words in lower case are all ordinary English, and do not open with a given name."""
    from factloom.extract.rules.words.nouns import ROLES
    from factloom.extract.rules.words.vocabulary import is_common

    return not any(map(is_given_name, words[:1])) and all(is_common(word) or word in ROLES for word in words)


def is_a_post(phrase: str) -> bool:
    """Whether it is a post such as "Head of Sales", or an "et al.", which follows a name and is none."""
    from factloom.extract.rules.words.nouns import ROLES

    head = re.split(r" (?:of|for|at) ", phrase.lower())[0].split()
    return phrase.lower().rstrip(".") in ("et al", "others") or (
        bool(head) and head[-1] in ROLES and are_ordinary(head)
    )
