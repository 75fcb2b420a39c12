"""Tell what a fact's object is: an entity, a date, a number, an amount or a phrase."""

import re
from decimal import Decimal
from typing import NamedTuple

from factloom.extract.findings import Name, Value
from factloom.extract.grounding.dates import Dates
from factloom.extract.grounding.names import Names
from factloom.extract.grounding.text import ChunkText, content_words
from factloom.extract.grounding.wording import Wording
from factloom.extract.reply import RawEntity
from factloom.extract.values import as_value
from factloom.text.amounts import Amount, read_amount
from factloom.text.calendars import is_only_a_date
from factloom.text.languages import ENGLISH
from factloom.text.names import snake_case
from factloom.text.numbers import NUMBER

_NAMED_BY_NUMBERS = "work book novel film album song product organization person place"
_TYPES_NAMED_BY_NUMBERS = frozenset(_NAMED_BY_NUMBERS.split())
_TYPES_OF_VALUES = re.compile(r"amount|money|currency|number|quantity|value|measure|percent|duration|date|time")
_COUNTING_RELATION = re.compile(r"(?:^|_)(?:count|number|total|amount|employees|employs|staff)(?:_|$)")
_MOST_WORDS_OF_A_COMMON_NAME = 4


class FoundObject(NamedTuple):
    """An object with the sentences that hold it. An amount also has its number and its unit, as properties."""

    object: Name | Value
    sentences: set[int]
    amount: Amount | None = None


def is_a_thing(entity: RawEntity, text: ChunkText) -> bool:
    """A date or an amount is no entity, unless its type says that it names one, as the novel 1984 does."""
    type = snake_case(entity.type)
    if type in _TYPES_NAMED_BY_NUMBERS or not any(map(str.isnumeric, entity.name)):
        return True
    if as_value(entity.name) or is_only_a_date(entity.name, text.language):
        return False
    amount = read_amount(entity.name, text.language)
    return not amount or not (amount.is_marked or not type or _TYPES_OF_VALUES.search(type))


class Objects:
    def __init__(self, text: ChunkText, names: Names, dates: Dates, wording: Wording) -> None:
        self._text, self._names, self._dates, self._wording = text, names, dates, wording

    def find(self, spelling: str, relation: str, subject: Name | None, cited: list[int]) -> FoundObject | None:
        """None if the text does not support it."""
        text, names = self._text, self._names
        if spelling.lower() in ("true", "false") and not text.places(spelling):
            return FoundObject(Value(spelling.lower(), "boolean"), set())
        if name := names.listed(spelling, subject):
            return FoundObject(name, names.sentences_of(name))
        if any(map(str.isnumeric, spelling)):
            value = as_value(spelling)
            is_a_date = value.type == "date" if value else is_only_a_date(spelling, text.language)
            is_a_count = spelling.isdecimal() and (len(spelling) != 4 or _COUNTING_RELATION.search(relation))
            if is_a_date and not is_a_count and (found := self._date(spelling)):
                return found
            if is_a_date and not spelling.isdecimal():
                return None
            if amount := self._amount(spelling):
                return self._quantity(spelling, amount)
            is_numbered = spelling.islower() and spelling[-1].isdecimal() and " " in spelling
            if value or is_numbered or not any(map(str.isalpha, spelling)):
                return self._phrase(spelling, cited)
        elif spelling[0].islower() and (amount := self._amount(spelling)) and amount.unit:
            return self._quantity(spelling, amount)
        if not self._is_a_phrase(spelling) and (
            name := names.add(RawEntity(spelling, "", "", []), may_be_described=False)
        ):
            return FoundObject(name, names.sentences_of(name))
        return self._phrase(spelling, cited)

    def _is_a_phrase(self, unlisted: str) -> bool:
        """A model that lists and types its entities has left a quotation or a quality out on purpose."""
        if any(name.type for name in self._names.places):
            return any(word.islower() for word in content_words(unlisted))
        return unlisted[0].islower() and len(unlisted.split()) > _MOST_WORDS_OF_A_COMMON_NAME

    def _date(self, spelling: str) -> FoundObject | None:
        bound = self._dates.read(spelling)
        kept = self._dates.kept(bound) if bound else None
        return kept and FoundObject(Value(kept.bound, "date"), self._dates.sentences_with(kept.bound))

    def _amount(self, spelling: str) -> Amount | None:
        """A model writes a bare number in the English way, unless it copies the text's."""
        is_copied = any(spelling in sentence for sentence in self._text.sentences)
        if NUMBER.fullmatch(spelling) and (spelling.isdecimal() or not is_copied):
            return Amount(Decimal(spelling.replace(",", "")), "", is_marked=False)
        readings = [amount for code in (self._text.language, ENGLISH) if (amount := read_amount(spelling, code))]
        amount = next((one for one in readings if self._text.sentences_with(one.number)), next(iter(readings), None))
        # In English a capital after the number makes it a name, as in "7 Eleven".
        is_a_name = amount and not amount.is_marked and amount.unit.istitle() and len(amount.unit) > 2
        return None if is_a_name and self._text.language == ENGLISH else amount

    def _quantity(self, spelling: str, amount: Amount) -> FoundObject | None:
        found = self._text.sentences_with(amount.number)
        # A currency may be named in other words than the text's, but no other name may come in with the unit.
        if not found or (not amount.is_marked and self._wording.invents(amount.unit)):
            return None
        if amount.unit or amount.is_marked:
            return FoundObject(Value(spelling, "text"), found, amount)
        return FoundObject(Value(f"{amount.number:f}", "number"), found)

    def _phrase(self, spelling: str, cited: list[int]) -> FoundObject | None:
        """A phrase in the model's own words stands if it invents no name, and half of it is in the text it cites."""
        held = [{word.place.sentence for word in self._text.forms_of(each)} for each in content_words(spelling)]
        if not held or self._wording.invents(spelling):
            return None
        whole = set.intersection(*held)
        if cited and 2 * sum(not found.isdisjoint(cited) for found in held) >= len(held):
            whole |= set(cited)
        return FoundObject(Value(spelling, "text"), whole) if whole else None
