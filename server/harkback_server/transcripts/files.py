"""Turns the paths of a command line into the files to read: folders, archives and standard input."""

import gzip
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath
from typing import IO

from harkback_server.transcripts.transcript import TranscriptError

STANDARD_INPUT = Path("-")

_SUFFIXES = (".json", ".jsonl", ".ndjson", ".vtt", ".srt", ".csv", ".tsv", ".txt", ".md", ".log")
_MOST_BYTES = 1 << 30  # once unpacked, so that a small archive cannot fill the memory
_UNREADABLE = (OSError, EOFError, RuntimeError, zlib.error, zipfile.BadZipFile)


@dataclass(frozen=True, slots=True)
class TranscriptFile:
    name: str
    open: Callable[[], AbstractContextManager[IO[bytes]]]

    def read(self) -> bytes:
        try:
            with self.open() as stream:
                packed = self.name.lower().endswith(".gz")
                content = (gzip.GzipFile(fileobj=stream) if packed else stream).read(_MOST_BYTES + 1)
        except _UNREADABLE as error:
            raise TranscriptError(getattr(error, "strerror", None) or str(error)) from None
        if len(content) > _MOST_BYTES:
            raise TranscriptError(f"it is larger than {_MOST_BYTES >> 20} MiB; split it")
        return content


def find_files(path: Path) -> list[TranscriptFile]:
    """A file named outright is always read. In a folder or a zip archive, only likely transcripts are."""
    if path == STANDARD_INPUT:
        return [TranscriptFile("standard input", lambda: nullcontext(sys.stdin.buffer))]
    try:
        if path.is_dir():
            inside = [file.relative_to(path) for file in path.rglob("*") if file.is_file()]
            files = [_on_disk(path / file) for file in _likely(inside)]
        elif path.suffix.lower() == ".zip":
            with zipfile.ZipFile(path) as archive:
                members = {PurePath(member): member for member in archive.namelist()}
            files = [
                TranscriptFile(f"{path}/{member}", partial(_in_archive, path, members[member]))
                for member in _likely(members)
            ]
        else:
            return [_on_disk(path)]
    except _UNREADABLE as error:
        raise TranscriptError(getattr(error, "strerror", None) or str(error)) from None
    if not files:
        raise TranscriptError(f"it holds no file that ends in {', '.join(_SUFFIXES)}")
    return files


def _likely(paths: Iterable[PurePath]) -> list[PurePath]:
    visible = sorted(path for path in paths if not any(part.startswith(".") for part in path.parts))
    # The other files of a ChatGPT export are account details and attachments.
    exports = {path.parent for path in visible if path.name == "chat.html"}
    exports &= {path.parent for path in visible if path.match("conversations*.json")}
    return [
        path
        for path in visible
        if path.name.lower().removesuffix(".gz").endswith(_SUFFIXES)
        and (exports.isdisjoint(path.parents) or path.match("conversations*.json"))
    ]


def _on_disk(path: Path) -> TranscriptFile:
    return TranscriptFile(str(path), lambda: path.open("rb"))


@contextmanager
def _in_archive(path: Path, member: str) -> Iterator[IO[bytes]]:
    with zipfile.ZipFile(path) as archive, archive.open(member) as stream:
        yield stream
