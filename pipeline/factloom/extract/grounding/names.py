"""Find each entity that a model lists in the text, or find that it is an invention."""

from factloom.extract.findings import FoundName, Name
from factloom.extract.grounding.text import ABOVE, ChunkText, Place, TextWord, content_words
from factloom.extract.reply import RawEntity
from factloom.text.encoding import one_line
from factloom.text.languages import ENGLISH
from factloom.text.names import (
    HONORIFICS,
    LEGAL_SUFFIXES,
    NAME_WORD,
    fold_name,
    is_unspaced,
    name_key,
    name_words,
    snake_case,
    split_qualifier,
)
from factloom.text.terms import STOP_WORDS

_LONGEST_DESCRIPTION = 300
_LONGEST_DESCRIBED_NAME = 100


def can_be_a_name(text: str) -> bool:
    return bool(NAME_WORD.search(text)) and (fold_name(text) not in STOP_WORDS or (text.isupper() and text != "I"))


class Names:
    """The entities of one chunk, each with the places where the text speaks of it."""

    def __init__(self, text: ChunkText, listed: list[RawEntity]) -> None:
        self._text = text
        self.places: dict[Name, list[Place]] = {}
        self._descriptions: dict[Name, str] = {}
        self._by_spelling: dict[str, list[Name]] = {}
        self._spelt_out = {entity.name: text.places(entity.name) for entity in listed}
        self._spelt_out |= {speaker: text.places(speaker) for speaker in text.chunk.speakers}
        # What is only described may be named after another entity, so it comes second.
        ordered = sorted(listed, key=lambda entity: not self._spelt_out[entity.name])
        self.rejected = [entity.name for entity in ordered if not self.add(entity)]

    def add(self, entity: RawEntity, *, may_be_described: bool = True) -> Name | None:
        text = self._text
        if not can_be_a_name(entity.name) and entity.name not in text.chunk.speakers:
            return None
        own = self._places_of(entity.name)
        aliases = {
            alias: found for alias in entity.aliases if can_be_a_name(alias) and (found := self._places_of(alias))
        }
        if own:
            spelling = self._as_written(entity.name)
        elif aliases:
            # The model's name says more than "the board" does, unless it brings in a name of its own.
            spelling = entity.name if self._is_founded(entity.name) else self._as_written(next(iter(aliases)))
        elif may_be_described and (own := self._described_at(entity.name)):
            spelling = entity.name
        else:
            return None
        name = Name(self._without_invented_brackets(spelling), snake_case(entity.type))
        self.places.setdefault(name, []).extend([*own, *(place for found in aliases.values() for place in found)])
        self._descriptions.setdefault(name, entity.description[:_LONGEST_DESCRIPTION])
        for known in dict.fromkeys([entity.name, *aliases]):
            self._by_spelling.setdefault(fold_name(known), []).append(name)
        return name

    def listed(self, spelling: str, other_than: Name | None = None) -> Name | None:
        """The entity that a spelling in a fact means."""
        found = self._by_spelling.get(fold_name(spelling)) or [
            name for name in self.places if name_key(name.text) == name_key(spelling)
        ]
        return min(
            found, key=lambda name: (name == other_than, fold_name(name.text) != fold_name(spelling)), default=None
        )

    def sentences_of(self, name: Name) -> set[int]:
        """The sentences that name it, or that it speaks. `ABOVE` is among them if it stands over the chunk."""
        named = {place.sentence for place in self.places[name]}
        if name.text in self._text.chunk.speakers:
            named |= {at for at in range(len(self._text.sentences)) if self._text.speaker_of([at]) == name.text}
        return named

    def mentions(self) -> list[FoundName]:
        """Where one name lies inside a longer one, the longer one is the mention, unless it has no other."""
        inside = {name: {place for place in places if place.sentence != ABOVE} for name, places in self.places.items()}
        every = set().union(*inside.values())

        def is_nested(place: Place) -> bool:
            return any(other.covers(place) and other != place for other in every)

        return [
            FoundName(place.start, place.end, name, self._descriptions[name])
            for name, places in inside.items()
            for place in sorted({place for place in places if not is_nested(place)} or places)
        ]

    def _places_of(self, spelling: str) -> list[Place]:
        """A form that is itself another listed name, as Иванова is beside Иванов, is that other one's."""
        taken = {place for name, places in self._spelt_out.items() if name != spelling for place in places}
        inflected = [place for place in self._text.inflected_places(spelling) if place not in taken]
        return self._text.places(spelling) + inflected

    def _as_written(self, name: str) -> str:
        """The text's own spelling of a name that a model gave as `acme_corp` or in another case."""
        bare, qualifier = split_qualifier(name)
        written = [one_line(self._text.written(place)) for place in self._text.places(bare) if place.sentence != ABOVE]
        alike = [form for form in written if "_" in bare or fold_name(form) == fold_name(bare)]
        if not alike or bare in written or not (bare.islower() or bare.isupper() or "_" in bare):
            return name
        return alike[0] + f" ({qualifier})" * bool(qualifier)

    def _without_invented_brackets(self, name: str) -> str:
        """Brackets that tell two listed namesakes apart stay, whatever is in them."""
        bare, qualifier = split_qualifier(name)
        has_a_namesake = qualifier and sum(name_key(other) == name_key(name) for other in self._spelt_out) > 1
        return name if not qualifier or has_a_namesake or self._is_founded(qualifier) else bare

    def _is_founded(self, name: str) -> bool:
        """Whether every word of it that could be a proper name comes from the document."""
        bare = split_qualifier(name)[0]
        if bare in self._text.chunk.text:
            return True
        # With no capitals to go by, a name that tells whose the thing is needs only its owner in the text.
        has_an_owner = self._has_an_owner(name)
        return all(
            word.islower()
            or fold_name(word) in HONORIFICS | LEGAL_SUFFIXES
            or (has_an_owner and word == word.lower() and not word.isdigit())
            or self._text.forms_of(word)
            for word in content_words(bare)
        )

    def _has_an_owner(self, name: str) -> bool:
        """Whether it holds a whole name that the text has, as "Ann's husband" does."""
        words = f" {' '.join(name_words(name))} "
        known = [*self._text.chunk.speakers, *(other for other, places in self._spelt_out.items() if places)]
        return any(f" {key} " in words or f" {key}s " in words for key in map(name_key, known))

    def _described_at(self, name: str) -> list[Place]:
        """Where the text describes a thing that has no name of its own there: the words that say what it is.

        Words of other names do not count, so that "Alice Lind" is not pieced together from two people.
        """
        if len(name) > _LONGEST_DESCRIBED_NAME or not self._is_founded(name):
            return []
        has_an_owner = self._has_an_owner(name)
        taken = [place for places in self._spelt_out.values() for place in places if place.sentence != ABOVE]

        def is_common(given: str, word: TextWord) -> bool:
            is_free = word.place.sentence != ABOVE and not any(
                place.start < word.place.end and word.place.start < place.end for place in taken
            )
            is_capitalized = given != given.lower() and not word.written.islower()
            may_be_a_noun = has_an_owner and (not is_capitalized or self._text.language != ENGLISH)
            return is_free and (word.written.islower() or may_be_a_noun)

        words = content_words(split_qualifier(name)[0])
        forms = [self._text.forms_of(word) for word in words]
        heads = [
            found
            for given, each in zip(words, forms, strict=True)
            if (found := [word.place for word in each if is_common(given, word)])
        ]
        is_mostly_there = 2 * sum(map(bool, forms)) > len(words)
        has_a_common_word = any(word.islower() for word in words) and not any(map(is_unspaced, words))
        if not heads or not (has_an_owner or (is_mostly_there and has_a_common_word)):
            return []
        return heads[-1]
