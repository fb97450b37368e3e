"""Serves mem0, or a bare pgvector query, as an Add/Search API, so that the benches can measure them beside Minutebook.

    python bench/peers.py {mem0,pgvector} DATABASE_URL PORT

It runs in an environment of its own, and imports nothing of Minutebook. Both use the default profile's embedder, keep
each message whole, search exactly, and call no LLM. It is for measurement: it has no keys, and stores a retry twice.
"""

import argparse
import os
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnxruntime
import uvicorn
from fastapi import FastAPI
from huggingface_hub import hf_hub_download
from psycopg_pool import ConnectionPool
from tokenizers import Tokenizer

MODEL, REVISION = "Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9"
DIMENSIONS, MAX_TOKENS = 384, 256

Json = dict[str, Any]


class Embedder:
    def __init__(self) -> None:
        self._tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json", revision=REVISION))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        path = hf_hub_download(MODEL, "onnx/model_quantized.onnx", revision=REVISION)
        self._session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])

    def embed(self, text: str, memory_action: str = "") -> list[float]:
        ids = np.array([self._tokenizer.encode(text).ids])
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vector = self._session.run(None, inputs)[0][0].sum(axis=0)
        return list((vector / np.linalg.norm(vector)).tolist())

    def embed_batch(self, texts: list[str], memory_action: str = "") -> list[list[float]]:
        return list(map(self.embed, texts))


class Pgvector:
    def __init__(self, url: str) -> None:
        self._embedder, self._pool = Embedder(), ConnectionPool(url, open=True)
        with self._pool.connection() as connection:
            connection.execute("CREATE EXTENSION IF NOT EXISTS vector")
            connection.execute("CREATE TABLE IF NOT EXISTS bare (id serial, owner text, said text, vector halfvec)")
            connection.execute("CREATE INDEX IF NOT EXISTS bare_by_owner ON bare (owner)")

    def add(self, user: str, messages: list[Json]) -> None:
        rows = [(user, it["content"], str(self._embedder.embed(it["content"]))) for it in messages]
        with self._pool.connection() as connection, connection.cursor() as cursor:
            cursor.executemany("INSERT INTO bare (owner, said, vector) VALUES (%s, %s, %s)", rows)

    def search(self, user: str, query: str, top_k: int) -> list[Json]:
        statement = "SELECT id, said FROM bare WHERE owner = %s ORDER BY vector <#> %s::halfvec LIMIT %s"
        values = user, str(self._embedder.embed(query)), top_k
        with self._pool.connection() as connection:
            return [{"id": str(id), "content": said} for id, said in connection.execute(statement, values)]

    def delete(self, user: str) -> None:
        with self._pool.connection() as connection:
            connection.execute("DELETE FROM bare WHERE owner = %s", (user,))


class Mem0:
    def __init__(self, url: str) -> None:
        self._folder = TemporaryDirectory()
        os.environ.update(MEM0_TELEMETRY="false", MEM0_DIR=self._folder.name)
        from mem0 import Memory

        # It builds an OpenAI client for each of the two, and neither is ever called.
        unused = {"provider": "openai", "config": {"api_key": "none", "openai_base_url": "http://127.0.0.1:9"}}
        # Its HNSW index is shared by all users, and would give each only a part of the hundred that are asked for.
        store = {"connection_string": url, "embedding_model_dims": DIMENSIONS, "hnsw": False}
        self._memory = Memory.from_config(
            {"llm": unused, "embedder": unused, "vector_store": {"provider": "pgvector", "config": store}}
        )
        self._memory.embedding_model = Embedder()
        self.search("nobody", "This makes the tables, and loads spaCy.", 1)

    def add(self, user: str, messages: list[Json]) -> None:
        self._memory.add([{"role": it["role"], "content": it["content"]} for it in messages], user_id=user, infer=False)

    def search(self, user: str, query: str, top_k: int) -> list[Json]:
        found = self._memory.search(query, filters={"user_id": user}, top_k=top_k)["results"]
        return [{"id": it["id"], "content": it["memory"]} for it in found]

    def delete(self, user: str) -> None:
        self._memory.delete_all(user_id=user)


def create_app(peer: Pgvector | Mem0) -> FastAPI:
    app = FastAPI()

    @app.post("/add")
    def add(body: Json) -> Json:
        peer.add(body["user_id"], body["messages"])
        return {"success": True} | {name: body[name] for name in ("request_id", "user_id", "session_id")}

    @app.post("/search")
    def search(body: Json) -> Json:
        return {"data": peer.search(body["user_id"], body["query"], body["top_k"])}

    @app.post("/delete")
    def delete(body: Json) -> Json:
        peer.delete(body["user_id"])
        return {"success": True}

    @app.get("/health")
    def health() -> Json:
        return {"status": "ok"}

    return app


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("peer", choices=["mem0", "pgvector"])
    parser.add_argument("database_url")
    parser.add_argument("port", type=int)
    args = parser.parse_args()
    peer = Mem0(args.database_url) if args.peer == "mem0" else Pgvector(args.database_url)
    uvicorn.run(create_app(peer), port=args.port, access_log=False)
