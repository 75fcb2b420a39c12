"""The turns of a text whose speakers are known, each opening a paragraph with "Speaker: "."""

import re
from bisect import bisect_right

from factloom.extract.findings import FoundName, Name, SplitDocument

_PERSON = "person"


class Turns:
    def __init__(self, document: SplitDocument) -> None:
        names = "|".join(map(re.escape, sorted(document.speakers, key=len, reverse=True)))
        self.labels = list(re.finditer(rf"(?:^|(?<=\n\n))({names}):\s", document.text)) if names else []
        self._starts = [label.start() for label in self.labels]

    def speaker_at(self, offset: int) -> str:
        at = bisect_right(self._starts, offset)
        return self.labels[at - 1][1] if at else ""

    def unnamed(self, names: list[FoundName]) -> list[FoundName]:
        """A mention for each label at which an extractor found none."""
        starts = {name.start for name in names}
        known = {name.refers_to.text: name.refers_to for name in names}
        return [
            FoundName(*label.span(1), known.get(label[1], Name(label[1], _PERSON)))
            for label in self.labels
            if label.start() not in starts
        ]
