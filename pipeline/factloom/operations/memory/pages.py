"""The text of a direct write, which is built together with the mentions and statements that it makes."""

from factloom.core.records import WRITTEN, DocumentRow, Entry, digest
from factloom.extract.entries import make_entry
from factloom.extract.findings import Findings, FoundName
from factloom.extract.split import split_document
from factloom.operations.memory.meanings import Meaning
from factloom.text.encoding import one_line


class Page:
    """A text that is written piece by piece, with what each piece says."""

    def __init__(self) -> None:
        self.text = ""
        self.findings = Findings()

    def add(self, text: str) -> tuple[int, int]:
        self.text += text
        return len(self.text) - len(text), len(self.text)

    def name(self, meaning: Meaning, spelling: str | None = None, profile: str = "") -> None:
        span, anchor = self.add(spelling or meaning.shown), "" if meaning.is_new else meaning.anchor
        self.findings.names.append(FoundName(*span, meaning.name, anchor=anchor, profile=profile))

    def line(self, name: str, text: str) -> tuple[int, int]:
        self.add("\n")
        return self.add(f"{name}: {one_line(text)}")

    def content(self, text: str | None) -> int:
        return self.add(f"\n\n{text}")[0] + 2 if text else len(self.text)

    def entry(self, id: str, title: str | None, time: str, metadata: str, versions: tuple[str, ...]) -> Entry:
        row = DocumentRow(
            id, None, None, title, time, "written", metadata, digest(self.text), WRITTEN, (), (), versions
        )
        return make_entry(row, split_document(id, title, time, self.text), self.findings)
