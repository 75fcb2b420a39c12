"""Microsoft GraphRAG through `graphrag.api`, in a project made by `graphrag init`. It cannot remove a document."""

import asyncio
import subprocess
import sys

import pandas as pd
import yaml
from graphrag import api
from graphrag.config.load_config import load_config

from peer.driver import CONCURRENCY, DIMENSIONS, EMBEDDER, MODEL, drive, titled, write_rows

TABLES = ("entities", "relationships", "communities", "community_reports", "text_units")
# The API has no defaults for these, so they are the command line's.
QUERY_DEFAULTS = {"community_level": 2, "response_type": "Multiple Paragraphs", "covariates": None}


def write_input(folder, name, passages):
    """An update knows a new document by its title, and passages share titles, so the id stands in."""
    rows = [{"id": passage["id"], "title": passage["id"], "text": titled(passage)} for passage in passages]
    write_rows(folder / "input" / f"{name}.jsonl", rows)


class GraphRag:
    @staticmethod
    def prepare(folder, url, passages):
        init = ["init", "--root", folder, "--model", MODEL, "--embedding", EMBEDDER]
        subprocess.run([sys.executable, "-m", "graphrag", *init], check=True)
        path = folder / "settings.yaml"
        settings = yaml.safe_load(path.read_text())
        for model in [*settings["completion_models"].values(), *settings["embedding_models"].values()]:
            model["api_base"] = url
        settings["concurrent_requests"] = CONCURRENCY
        settings["input"] = {"type": "jsonl", "id_column": "id", "title_column": "title"}
        settings["vector_store"]["vector_size"] = DIMENSIONS
        path.write_text(yaml.safe_dump(settings))
        write_input(folder, "passages", passages)

    def __init__(self, folder, url):
        self.folder, self.config, self.tables = folder, load_config(folder), None
        self.run = asyncio.new_event_loop().run_until_complete

    def index(self, passages):
        self._build(is_update_run=False)

    def counts(self):
        names = {"relations": "relationships"}
        return {
            kind: len(self._table(names.get(kind, kind)))
            for kind in ("documents", "entities", "relations", "communities")
        }

    def query(self, question):
        self.tables = self.tables or {name: self._table(name) for name in TABLES}
        self.run(api.local_search(self.config, query=question, **self.tables, **QUERY_DEFAULTS))

    def add(self, passage):
        write_input(self.folder, passage["id"], [passage])
        self._build(is_update_run=True)

    def _build(self, is_update_run):
        self.tables = None
        for result in self.run(api.build_index(self.config, is_update_run=is_update_run)):
            if result.error:
                raise RuntimeError(f"{result.workflow}: {result.error!r}")

    def _table(self, name):
        return pd.read_parquet(self.folder / "output" / f"{name}.parquet")


if __name__ == "__main__":
    drive(GraphRag)
