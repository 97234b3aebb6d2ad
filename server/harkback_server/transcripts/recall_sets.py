"""A recall set as transcripts, under its own call and turn ids so that its labels still apply."""

from typing import Any

from msgspec import convert

from harkback_server.evaluation.recall_set import RecallSet
from harkback_server.transcripts.transcript import Transcript, Utterance


def read_recall_set(document: dict[str, Any]) -> list[Transcript]:
    if "user" not in document or not isinstance(document.get("calls"), list):
        return []
    recall_set = convert(document, RecallSet)
    return [
        Transcript(
            "recall set",
            [
                Utterance(
                    turn.text, turn.speaker or "", turn.at or call.started_at, role=turn.role, id=turn.id
                )
                for turn in call.turns
            ],
            id=call.id,
            started_at=call.started_at,
            user_id=recall_set.user,
            time_zone=recall_set.time_zone if "time_zone" in document else "",
        )
        for call in recall_set.calls
    ]
