"""A Qdrant server or cluster, through qdrant-client. An index is a collection."""

import threading
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from uuid import UUID

from qdrant_client import QdrantClient, models

from harkback_server.errors import UnavailableError
from harkback_server.vectors.index import (
    HNSW,
    PASSAGES_FIELD,
    SEARCH_BREADTH,
    USER_FIELD,
    Point,
    PointIndex,
    VectorStore,
)
from harkback_server.vectors.settings import VectorSettings

LOCAL_MODE = ":memory:"  # qdrant-client's stand-in for a server: brute force, for tests
_POINTS_A_REQUEST = 512  # far below the server's limit of 32 MB a request


class RemoteStore(VectorStore):
    needs_rebuilding = False

    def __init__(self, settings: VectorSettings) -> None:
        self._settings = settings
        self._client = QdrantClient(
            settings.url,
            api_key=settings.api_key.get_secret_value() or None,
            timeout=5,
            check_compatibility=False,
        )
        self._guard: AbstractContextManager[object] = nullcontext()
        if settings.url == LOCAL_MODE:
            self._guard = threading.Lock()
            warnings.filterwarnings("ignore", message=".*[Ll]ocal (Qdrant|mode)")

    @contextmanager
    def client(self) -> Iterator[QdrantClient]:
        try:
            with self._guard:
                yield self._client
        except Exception as error:
            raise UnavailableError(
                f"the Qdrant server at `vectors.url` failed ({type(error).__name__})"
            ) from error

    def open(self, name: str) -> "RemoteIndex | None":
        with self.client() as client:
            return RemoteIndex(self, name) if client.collection_exists(name) else None

    def create(self, name: str, width: int) -> "RemoteIndex":
        with self.client() as client:
            client.create_collection(
                name,
                models.VectorParams(
                    size=width, distance=models.Distance.DOT, datatype=models.Datatype.FLOAT16
                ),
                hnsw_config=models.HnswConfigDiff.model_validate(HNSW),
                shard_number=self._settings.shards,
                replication_factor=self._settings.replicas,
            )
            tenant = models.KeywordIndexParams(type=models.KeywordIndexType.KEYWORD, is_tenant=True)
            client.create_payload_index(name, USER_FIELD, tenant)
        return RemoteIndex(self, name)

    def destroy(self, name: str) -> None:
        with self.client() as client:
            client.delete_collection(name)


class RemoteIndex(PointIndex):
    def __init__(self, store: RemoteStore, collection: str) -> None:
        self._client = store.client
        self._collection = collection

    def count(self, user_key: int) -> int:
        with self._client() as client:
            return client.count(self._collection, _of_user(str(user_key)), exact=True).count

    def drop_user(self, user_key: int) -> None:
        with self._client() as client:
            client.delete(self._collection, _of_user(str(user_key)))

    def save(self) -> None:
        """Each write has waited for the server already."""

    def close(self) -> None:
        """The store owns the connection."""

    def _upsert(self, points: Sequence[Point]) -> None:
        for start in range(0, len(points), _POINTS_A_REQUEST):
            some = [
                models.PointStruct(id=str(point.id), vector=point.vector, payload=point.payload)
                for point in points[start : start + _POINTS_A_REQUEST]
            ]
            with self._client() as client:
                client.upsert(self._collection, some)

    def _delete(self, ids: Sequence[UUID]) -> None:
        with self._client() as client:
            client.delete(self._collection, models.PointIdsList(points=list(map(str, ids))))

    def _passage_counts(self, ids: Sequence[UUID]) -> Iterable[tuple[UUID, int]]:
        with self._client() as client:
            found = client.retrieve(self._collection, list(map(str, ids)))
        return [(UUID(str(point.id)), point.payload[PASSAGES_FIELD]) for point in found if point.payload]

    def _search(self, user: str, vector: list[float], count: int) -> Iterable[UUID]:
        with self._client() as client:
            found = client.query_points(
                self._collection,
                vector,
                query_filter=_of_user(user),
                search_params=models.SearchParams(hnsw_ef=SEARCH_BREADTH),
                limit=count,
                with_payload=False,
                timeout=1,
            )
        return [UUID(str(point.id)) for point in found.points]


def _of_user(user: str) -> models.Filter:
    return models.Filter(must=[models.FieldCondition(key=USER_FIELD, match=models.MatchValue(value=user))])
