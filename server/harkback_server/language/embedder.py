"""Text to unit vectors, by a local model or an OpenAI-compatible endpoint."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cache

import msgspec
import numpy as np
from numpy.typing import NDArray

from harkback_server.errors import SetupError, UnavailableError
from harkback_server.language.endpoint import open_endpoint
from harkback_server.language.onnx_model import OnnxModel
from harkback_server.language.settings import EmbeddingSettings

Vectors = NDArray[np.float32]

_TEXTS_A_REQUEST = 128
_UNRELATED_TEXTS = (
    "My sister is moving to the coast in the spring.",
    "How long should the bread stay in the oven?",
    "The invoice was paid twice by mistake.",
    "We lost the match in extra time.",
    "I need new brake pads for the van.",
    "She has been learning the cello for years.",
)


def unit(vectors: Vectors) -> Vectors:
    lengths = np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True))
    return np.asarray(vectors / np.maximum(lengths, 1e-9), np.float32)


class Embedder(ABC):
    """Safe to share between threads. Vectors may be compared only if their fingerprints are equal."""

    def __init__(self, settings: EmbeddingSettings, identity: str) -> None:
        self.settings, self.identity = settings, identity
        samples = self.embed_passages(_UNRELATED_TEXTS)
        self.width: int = samples.shape[1]
        # Some models give any two texts a cosine of 0.7. The ranker measures from here.
        self.unrelated = min(float((samples @ samples.T)[np.triu_indices(len(samples), 1)].mean()), 0.95)
        described = f"{identity} {self.width} {settings.passage_prefix}"
        self.fingerprint = hashlib.sha256(described.encode()).hexdigest()[:16]

    def embed_query(self, text: str) -> Vectors:
        return unit(self._embed([self.settings.query_prefix + text])[0])

    def embed_passages(self, texts: Sequence[str]) -> Vectors:
        """One row for each text."""
        if not texts:
            return np.empty((0, self.width), np.float32)
        return unit(self._embed([self.settings.passage_prefix + text for text in texts]))

    @abstractmethod
    def _embed(self, texts: Sequence[str]) -> Vectors: ...


class LocalEmbedder(Embedder):
    def __init__(self, settings: EmbeddingSettings) -> None:
        self._model = OnnxModel(settings.model, settings.file, "embedding.model")
        super().__init__(settings, self._model.digest())

    def _embed(self, texts: Sequence[str]) -> Vectors:
        return np.array([self._model.run(self._model.tokenizer.encode(text)).mean(axis=0) for text in texts])


class _Item(msgspec.Struct):
    embedding: list[float]
    index: int = 0


class _Reply(msgspec.Struct):
    data: list[_Item]


class EndpointEmbedder(Embedder):
    def __init__(self, settings: EmbeddingSettings) -> None:
        self._client = open_endpoint(settings.url, settings.api_key, settings.timeout, retries=1)
        self._widths: set[int] = set()  # that of its first reply
        try:
            super().__init__(settings, settings.model)
        except UnavailableError as error:
            raise SetupError(
                f"{error}. Check `embedding.url`, `embedding.model` and `embedding.api_key`."
            ) from error

    def _embed(self, texts: Sequence[str]) -> Vectors:
        from openai import OpenAIError

        vectors: list[list[float]] = []
        try:
            for start in range(0, len(texts), _TEXTS_A_REQUEST):
                reply = self._client.embeddings.with_raw_response.create(
                    model=self.settings.model,
                    input=list(texts[start : start + _TEXTS_A_REQUEST]),
                    encoding_format="float",
                )
                items = msgspec.json.decode(reply.content, type=_Reply).data
                vectors += [item.embedding for item in sorted(items, key=lambda item: item.index)]
        except (OpenAIError, msgspec.DecodeError) as error:
            # The endpoint's own message may quote the text.
            raise UnavailableError(f"the embedding endpoint failed ({type(error).__name__})") from None
        self._widths = self._widths or {len(vector) for vector in vectors[:1]}
        if len(vectors) != len(texts) or {len(vector) for vector in vectors} != self._widths:
            raise UnavailableError("the embedding endpoint gave vectors of the wrong number or width")
        return np.array(vectors, np.float32)


@cache
def load_embedder(settings: EmbeddingSettings) -> Embedder:
    """Loads each model once in a process."""
    return EndpointEmbedder(settings) if settings.url else LocalEmbedder(settings)
