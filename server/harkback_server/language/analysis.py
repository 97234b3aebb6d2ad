"""All that is worked out once for a turn, packed into the blob that the journal keeps."""

import msgspec
import numpy as np

from harkback_server.dates import event_spans
from harkback_server.language.embedder import Embedder, Vectors, unit
from harkback_server.language.noise import is_noise
from harkback_server.language.passages import split_passages, text_to_embed
from harkback_server.language.terms import term_id, terms
from harkback_server.language.traits import find_traits
from harkback_server.turns import Turn

_VERSION = 1  # raise it when the same turn would give another blob

PASSAGE = np.dtype([("end", "<u4"), ("term_count", "<u4"), ("traits", "<u4")])
TERM = np.dtype("<u4")
TIME = np.dtype("<i8")
_MOST_EVENTS = 16


class Analysis(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """Each field is a packed array, so that many turns load with one join a field."""

    passages: bytes  # of PASSAGE
    terms: bytes  # of TERM, passage after passage
    events: bytes = b""  # pairs of TIME: when the things that it tells of happened
    vectors: bytes = b""  # int8, a row for each passage, each scaled to fill the range; none for noise


decode_analysis = msgspec.msgpack.Decoder(Analysis).decode


def analysis_fingerprint(embedder: Embedder) -> str:
    return f"{embedder.fingerprint}-{_VERSION}"


def analyse_words(turn: Turn) -> Analysis:
    """The part that needs no model, with which a turn can be found before it is indexed."""
    passages = []
    ids: list[int] = []
    for start, end in split_passages(turn):
        found = terms(turn.text[start:end])
        passages.append((end, len(found), find_traits(turn.text[start:end])))
        ids += map(term_id, found)
    return Analysis(np.array(passages, PASSAGE).tobytes(), np.array(ids, TERM).tobytes())


def analyse(embedder: Embedder, turn: Turn, previous: Turn | None, time_zone: str = "UTC") -> bytes:
    """`previous` only decides whether a bare "yes" is an answer: it may be forgotten, and leaves no trace."""
    analysis = analyse_words(turn)
    if not is_noise(turn, previous):
        vectors = embedder.embed_passages([text_to_embed(turn, *passage) for passage in split_passages(turn)])
        scaled = vectors * (127 / np.abs(vectors).max(axis=1, keepdims=True).clip(1e-9))
        events = event_spans(turn.text, turn.said_at, time_zone)
        analysis = msgspec.structs.replace(
            analysis,
            events=np.array(events[:_MOST_EVENTS], TIME).tobytes(),
            vectors=scaled.round().astype(np.int8).tobytes(),
        )
    return msgspec.msgpack.encode(analysis)


def passage_vectors(blob: bytes, width: int) -> Vectors:
    """One unit vector for each passage, and none for noise."""
    return unit(np.frombuffer(decode_analysis(blob).vectors, np.int8).reshape(-1, width).astype(np.float32))
