"""Runs one peer, in its own environment and in this process. It imports nothing of Harkback's.

python contestant.py PEER JOB_FILE RESULT_FILE
"""

import json
import os
import sys
import time
from collections.abc import Sequence
from pathlib import Path

os.environ |= {"MEM0_TELEMETRY": "False", "ANONYMIZED_TELEMETRY": "False", "HF_HUB_OFFLINE": "1"}

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

TOP = 10
WIDTH = 384

Found = list[tuple[str, str]]  # each turn's id and text, best first


def refuse_the_network(event: str, _arguments: object) -> None:
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise ConnectionRefusedError("a peer may make no connection")


class Embedder:
    """Harkback's model file, run as Harkback runs it: one thread, one text a pass, no padding."""

    def __init__(self, tokenizer: str, model: str) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        self._tokenizer = Tokenizer.from_file(tokenizer)
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(512)

    def embed(self, text: str, _action: str = "") -> list[float]:
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vector = self._session.run(None, feed)[0][0].mean(axis=0)
        return (vector / np.linalg.norm(vector)).tolist()

    def embed_batch(self, texts: Sequence[str], _action: str = "") -> list[list[float]]:
        return [self.embed(text) for text in texts]


class Mem0:
    """Hybrid search, with `infer=False` in place of its LLM."""

    def __init__(self, embedder: Embedder, folder: Path) -> None:
        os.environ["OPENAI_API_KEY"] = "unused"  # it builds a client that is never called
        from fastembed import SparseTextEmbedding
        from mem0 import Memory
        from mem0.utils.spacy_models import get_nlp_full, get_nlp_lemma
        from spacy.lang.en.stop_words import STOP_WORDS

        store = {"path": str(folder / "qdrant"), "embedding_model_dims": WIDTH, "on_disk": True}
        self._memory = Memory.from_config(
            {
                "vector_store": {"provider": "qdrant", "config": store},
                "history_db_path": str(folder / "history.db"),
            }
        )
        self._memory.embedding_model = embedder
        # Its BM25 would download a list of stop words.
        self._memory.vector_store._bm25_encoder = SparseTextEmbedding(
            "Qdrant/bm25", specific_model_path=str(folder), stopwords=STOP_WORDS
        )
        assert get_nlp_full() and get_nlp_lemma(), "without spaCy's model it would search by less"  # noqa: PT018

    def add(self, user: str, turns: Found) -> None:
        for id, text in turns:
            self._memory.add(text, user_id=user, metadata={"turn": id}, infer=False)

    def search(self, user: str, query: str) -> Found:
        found = self._memory.search(query, top_k=TOP, filters={"user_id": user})["results"]
        return [(each["metadata"]["turn"], each["memory"]) for each in found]


class MemPalace:
    """A wing for each user and a drawer for each turn, with `union`, the search that recalls most."""

    def __init__(self, embedder: Embedder, folder: Path) -> None:
        from chromadb.utils.embedding_functions import ONNXMiniLM_L6_V2
        from mempalace.palace import get_collection
        from mempalace.searcher import search_memories

        ONNXMiniLM_L6_V2._download_model_if_not_exists = lambda _: None
        ONNXMiniLM_L6_V2._forward = lambda _, texts, *_size: np.array(embedder.embed_batch(texts), np.float32)
        self._path, self._search = str(folder), search_memories
        self._drawers = get_collection(self._path)

    def add(self, user: str, turns: Found) -> None:
        """A call in one write, as its own miner files a document."""
        self._drawers.upsert(
            documents=[text for _, text in turns],
            ids=[f"{user}/{id}" for id, _ in turns],
            metadatas=[{"wing": user, "room": "calls", "source_file": f"{user}/{id}"} for id, _ in turns],
        )

    def search(self, user: str, query: str) -> Found:
        found = self._search(query, self._path, wing=user, n_results=TOP, candidate_strategy="union")
        return [(each["source_file"], each["text"]) for each in found["results"]]


class Qdrant:
    """The embedded engine alone: nearest vectors, filtered by user."""

    def __init__(self, embedder: Embedder, folder: Path) -> None:
        import qdrant_edge as edge

        self._edge, self._embedder, self._count = edge, embedder, 0
        config = edge.EdgeConfig(vectors=edge.EdgeVectorParams(WIDTH, edge.Distance.Dot))
        self._shard = edge.EdgeShard.create(str(folder), config)
        self._shard.update(
            edge.UpdateOperation.create_field_index("user", edge.KeywordIndexParams(is_tenant=True))
        )

    def add(self, user: str, turns: Found) -> None:
        points = [
            self._edge.Point(number, self._embedder.embed(text), {"user": user, "turn": id, "text": text})
            for number, (id, text) in enumerate(turns, self._count)
        ]
        self._count += len(points)
        self._shard.update(self._edge.UpdateOperation.upsert_points(points))

    def search(self, user: str, query: str) -> Found:
        edge = self._edge
        theirs = edge.Filter(must=[edge.FieldCondition("user", match=edge.MatchValue(user))])
        nearest = edge.Query.Nearest(self._embedder.embed(query))
        found = self._shard.search(edge.SearchRequest(nearest, TOP, filter=theirs, with_payload=True))
        return [(point.payload["turn"], point.payload["text"]) for point in found]


def main(name: str, job_file: str, result_file: str) -> None:
    sys.addaudithook(refuse_the_network)
    job = json.loads(Path(job_file).read_text())
    peer = globals()[name](Embedder(*job["model"]), Path(job["folder"]))
    peer.add("warm-up", [("1", "A first turn loads whatever is loaded late.")])
    started = time.perf_counter()
    for user, turns in job["calls"]:
        peer.add(user, turns)
    result = {"ingest_seconds": time.perf_counter() - started, "found": [], "milliseconds": []}
    for user in dict(job["questions"]):
        peer.search(user, "hello, what do you remember")
    for user, query in job["questions"]:
        started = time.perf_counter()
        result["found"].append(peer.search(user, query))
        result["milliseconds"].append(1000 * (time.perf_counter() - started))
    Path(result_file).write_text(json.dumps(result | {"status": Path("/proc/self/status").read_text()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
