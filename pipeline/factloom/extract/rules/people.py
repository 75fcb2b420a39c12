"""Tell which names are people's, where no title or known given name says so."""

from collections import Counter

from factloom.extract.rules.grammar import word_set
from factloom.extract.rules.known_names import GIVEN_NAMES, PLACES
from factloom.extract.rules.nouns import THING_HEADS
from factloom.extract.rules.sketch import Sketch
from factloom.extract.rules.vocabulary import is_common, is_nationality

_PRONOUNS = word_set("he she his her himself herself")


def find_people(sketches: list[Sketch], spellings: Counter[str], with_article: Counter[str]) -> list[str]:
    """Plain names that "he" or "she" follows, with the surname used alone or a second such pronoun."""
    followed: Counter[str] = Counter()
    for sketch, following in zip(sketches, [*sketches[1:], None], strict=False):
        followed.update(_before_a_pronoun(sketch, following))
    plain = [name for name in spellings if not with_article[name] and _is_plain(name)]
    families = {name.split()[-1] for name in plain if name.split()[0].lower() in GIVEN_NAMES}
    people = []
    for name in plain:
        given, *_, surname = name.split()
        goes_by_surname = spellings[surname] > 4 * with_article[surname]
        cues = followed[name] + followed[surname] * goes_by_surname
        is_kin = surname in families and not is_common(surname.lower()) and not with_article[surname]
        # A maker's name leads its products' names, and is used alone far more than they are.
        is_brand = spellings[given] > spellings[name] + spellings[surname]
        if (cues + goes_by_surname > 1 or (is_kin and (cues or goes_by_surname))) and not is_brand:
            people.append(name)
    return people


def _is_plain(name: str) -> bool:
    words = name.lower().split()
    return (
        1 < len(words) < 4
        and name.istitle()
        and all(word.replace("-", "").isalpha() and word not in THING_HEADS and word not in PLACES for word in words)
        and not (is_common(words[0]) or is_nationality(words[0]) or " ".join(words[:2]) in PLACES)
    )


def _before_a_pronoun(sketch: Sketch, following: Sketch | None) -> list[str]:
    """The name that opens a sentence, if a pronoun comes before any other name or opens the next sentence."""
    if not sketch.spans or "@0" not in sketch.words[:4]:
        return []
    at = sketch.words.index("@0")
    if sketch.word(at - 1) not in ("", ",", "but", "and", "when", "while", "after"):
        return []
    stop = sketch.words.index("@1") if "@1" in sketch.words else len(sketch.words)
    is_followed = not _PRONOUNS.isdisjoint(sketch.words[at:stop]) or (following and following.word(0) in _PRONOUNS)
    return [sketch.spans[0].text] if is_followed else []
