"""LightRAG through its `LightRAG` class, with its own OpenAI functions and its default stores."""

import asyncio
from functools import partial

from lightrag import LightRAG, QueryParam
from lightrag.llm.openai import openai_complete, openai_embed
from lightrag.utils import EmbeddingFunc

from peer.driver import CONCURRENCY, DIMENSIONS, EMBEDDER, MODEL, drive, titled


class LightRag:
    @staticmethod
    def prepare(folder, url, passages):
        """It takes its documents as strings."""

    def __init__(self, folder, url):
        self.run = asyncio.new_event_loop().run_until_complete
        # The wrapper around `openai_embed` insists on 1,536 dimensions.
        embed = partial(openai_embed.func, model=EMBEDDER, base_url=url)
        self.rag = LightRAG(
            working_dir=str(folder / "index"),
            llm_model_func=openai_complete,
            llm_model_name=MODEL,
            llm_model_kwargs={"base_url": url},
            embedding_func=EmbeddingFunc(embedding_dim=DIMENSIONS, max_token_size=8192, func=embed),
            llm_model_max_async=CONCURRENCY,
            embedding_func_max_async=CONCURRENCY,
            # Its README advises both, and they are faster than its defaults.
            max_parallel_insert=CONCURRENCY // 3,
            embedding_batch_num=32,
        )
        self.run(self.rag.initialize_storages())

    def index(self, passages):
        self.run(self.rag.ainsert(list(map(titled, passages)), ids=[passage["id"] for passage in passages]))

    def counts(self):
        graph = self.rag.chunk_entity_relation_graph
        return {
            "documents": self.run(self.rag.get_processing_status()).get("processed", 0),
            "entities": len(self.run(graph.get_all_nodes())),
            "relations": len(self.run(graph.get_all_edges())),
        }

    def query(self, question):
        self.run(self.rag.aquery(question, QueryParam(mode="local", enable_rerank=False)))

    def add(self, passage):
        self.index([passage])

    def remove(self, id):
        result = self.run(self.rag.adelete_by_doc_id(id))
        if result.status != "success":
            raise RuntimeError(result.message)

    def close(self):
        self.run(self.rag.finalize_storages())


if __name__ == "__main__":
    drive(LightRag)
