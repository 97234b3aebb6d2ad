"""Recognises a transcript's format from its content."""

import codecs
import json
import re
from typing import Any

from msgspec import ValidationError

from harkback_server.transcripts.captions import are_captions, read_captions
from harkback_server.transcripts.dialogue import read_dialogues, read_prose
from harkback_server.transcripts.documents import find_transcripts
from harkback_server.transcripts.messages import read_messages
from harkback_server.transcripts.options import ReadOptions
from harkback_server.transcripts.tables import read_rows
from harkback_server.transcripts.transcript import Transcript, TranscriptError

Source = bytes | str | dict[str, Any] | list[Any]

_JSON_START = re.compile(r"\{|\[\s*(?:\{|\[\s*[\[{]|\]\s*$)")
_SPACE = re.compile(r"\s*")
_FENCE = re.compile(r"```\w*\n(.*)\n```", re.DOTALL)
# Fewer lines than this, with no speakers, are more likely a stray note than a recogniser's output.
_FEWEST_PROSE_LINES = 3


def read_transcripts(source: Source, options: ReadOptions, name: str) -> list[Transcript]:
    try:
        if isinstance(source, bytes):
            source = _decode(source, options.encoding)
        if isinstance(source, str):
            return _read_text(source, options, name.lower().removesuffix(".gz"))
        return _read_json(source, options)
    except (ValidationError, UnicodeError) as error:
        raise TranscriptError(str(error)) from None
    except RecursionError:
        raise TranscriptError("the JSON is nested too deeply") from None


def _decode(content: bytes, encoding: str) -> str:
    try:
        return codecs.decode(content, encoding)
    except UnicodeError as error:
        raise TranscriptError(
            f"it is not {encoding} text ({error});"
            " save it as UTF-8, or pass --encoding, such as cp1252 or utf-16"
        ) from None


def _read_text(text: str, options: ReadOptions, name: str) -> list[Transcript]:
    text = text.replace("\r\n", "\n").replace("\r", "\n").lstrip("\ufeff").strip("\n ")
    if fenced := _FENCE.fullmatch(text):
        text = fenced[1]
    if not text.strip():
        raise TranscriptError("it is empty")
    if re.match(r'\{\s*"harkback_export"', text):
        raise TranscriptError("it is Harkback's own export; load it with `harkback import-user`")
    if options.prose:
        return [read_prose(text)]
    if _JSON_START.match(text) or name.endswith((".json", ".jsonl", ".ndjson")):
        return _read_json(_parse_json(text), options)
    if are_captions(text):
        return [read_captions(text)]
    named_as_table = name.endswith((".csv", ".tsv"))
    if (rows := read_rows(text, named_as_table=named_as_table)) is not None:
        return list(read_messages("csv", rows, options.date_order))
    if named_as_table:
        raise TranscriptError(
            "no row names the columns; it needs one such as text, message or content,"
            " and one such as speaker, role or time"
        )
    if dialogues := read_dialogues(text, options.date_order):
        return dialogues
    if name.endswith(".txt") and text.count("\n") + 1 >= _FEWEST_PROSE_LINES:
        return [read_prose(text)]
    raise TranscriptError(
        'it has no "Name: words" lines, cues or columns; pass --prose to import it as it stands'
    )


def _parse_json(text: str) -> Any:
    """One value, or several in a row as in JSON Lines."""
    decoder = json.JSONDecoder(strict=False)
    values, position = [], 0
    try:
        while (space := _SPACE.match(text, position)) and space.end() < len(text):
            value, position = decoder.raw_decode(text, space.end())
            values.append(value)
    except ValueError as error:
        raise TranscriptError(f"it is not valid JSON: {error}") from None
    return values[0] if len(values) == 1 else values


def _read_json(document: Any, options: ReadOptions) -> list[Transcript]:
    found = find_transcripts(document, options.date_order) or find_transcripts([document], options.date_order)
    if not found:
        raise TranscriptError("this JSON holds no messages, and no transcript in a known format")
    return found
