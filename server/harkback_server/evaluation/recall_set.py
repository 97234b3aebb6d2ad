"""The recall-set format: one user's calls, with questions and the turns that answer them."""

import gzip
import zlib
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from harkback_server.errors import InvalidInputError

Moment = Annotated[datetime, msgspec.Meta(tz=True)]


class SetTurn(msgspec.Struct, frozen=True):
    id: str
    text: str
    role: Literal["user", "agent", "tool"] = "user"
    speaker: str | None = None
    at: Moment | None = None  # the call's start when missing


class SetCall(msgspec.Struct, frozen=True):
    id: str
    started_at: Moment
    turns: tuple[SetTurn, ...]


class SetQuestion(msgspec.Struct, frozen=True):
    query: str
    id: str = ""
    kind: str = "unlabelled"
    evidence: tuple[str, ...] = ()  # turn ids; none when the history holds no answer
    stale: tuple[str, ...] = ()  # turns that once answered it


class SetMention(msgspec.Struct, frozen=True):
    turn: str
    text: str


class SetEntity(msgspec.Struct, frozen=True):
    name: str
    mentions: tuple[SetMention, ...]
    type: str = ""


class RecallSet(msgspec.Struct, frozen=True):
    """One file. The service sees the calls and the queries, never the labels."""

    user: str
    calls: tuple[SetCall, ...]
    time_zone: str = "UTC"
    now: Moment | None = None  # when the questions are asked
    questions: tuple[SetQuestion, ...] = ()
    entities: tuple[SetEntity, ...] = ()


def read_recall_set(path: Path) -> RecallSet:
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
            return msgspec.json.decode(file.read(), type=RecallSet)
    except (OSError, EOFError, zlib.error, UnicodeError, RecursionError, msgspec.DecodeError) as error:
        raise InvalidInputError(f"{path} cannot be read as a recall set: {error}") from error


def find_recall_sets(paths: Iterable[Path]) -> list[Path]:
    """The files named, and the `.json` and `.json.gz` files under the folders named."""
    files: list[Path] = []
    for path in paths:
        found = sorted([*path.rglob("*.json"), *path.rglob("*.json.gz")]) if path.is_dir() else [path]
        if not found:
            raise InvalidInputError(f"{path} holds no .json or .json.gz file")
        files += found
    return list(dict.fromkeys(files))
