"""Reads the transcripts that people already have, and stores them as calls."""

from harkback_server.transcripts.calls import ImportedCall, read_calls
from harkback_server.transcripts.options import ReadOptions
from harkback_server.transcripts.storing import store_call
from harkback_server.transcripts.transcript import DateOrder, TranscriptError

__all__ = ["DateOrder", "ImportedCall", "ReadOptions", "TranscriptError", "read_calls", "store_call"]
