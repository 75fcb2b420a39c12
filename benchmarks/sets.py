"""The retrieval sets, each with its index. An index is built once: delete it to have it built again."""

from dataclasses import dataclass

from common import corpus, read_rows, replaying_server
from factloom import Index


@dataclass(frozen=True)
class RetrievalSet:
    """`characters` is how much returned text counts towards evidence recall."""

    source: str
    titled: bool = True
    replayed: bool = False
    characters: int = 8_000

    @property
    def name(self):
        return self.source + "-untitled" * (not self.titled) + "-replayed" * self.replayed

    def questions(self, data):
        return read_rows(data / "retrieval" / self.source / "questions.jsonl")

    def index(self, arguments):
        folder, documents = arguments.work / self.name, corpus(arguments.data, self.source, titled=self.titled)
        if not (folder / "lance").exists():
            if self.replayed:
                with replaying_server(arguments.data) as server:
                    Index(folder, model="replay", base_url=server.url).add(documents)
            else:
                Index(folder, model="none").add(documents)
        return Index(folder, model="none")


WIKIPEDIA = ("musique", "2wiki", "hotpotqa")
SETS = [
    *(RetrievalSet(source) for source in WIKIPEDIA),
    *(RetrievalSet(source, titled=False) for source in WIKIPEDIA),
    RetrievalSet("news"),
    RetrievalSet("chat"),
    RetrievalSet("timeqa", characters=2_000),
    RetrievalSet("musique", titled=False, replayed=True),
]
