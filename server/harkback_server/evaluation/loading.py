"""Stores a recall set's calls through the client, once."""

import hashlib

import msgspec

from harkback import Client, Turn
from harkback_server.evaluation.recall_set import RecallSet
from harkback_server.transcripts.calls import ImportedCall
from harkback_server.transcripts.storing import store_call


def user_id_of(recall_set: RecallSet) -> str:
    """Follows the calls, so no real user is written to and an edited file is not mixed with its past."""
    digest = hashlib.sha256(msgspec.json.encode((recall_set.time_zone, recall_set.calls))).hexdigest()
    return f"eval-{recall_set.user[:200]}-{digest[:10]}"


def load(client: Client, recall_set: RecallSet) -> str:
    """Returns the user's id, without waiting for indexing. Calls that are stored are not sent again."""
    user_id = user_id_of(recall_set)
    stored = {call.id for call in client.list_calls(user_id) if call.ended}
    for call in recall_set.calls:
        turns = [
            Turn(turn.text, turn.role, turn.speaker or "", turn.at or call.started_at, turn.id)
            for turn in call.turns
            if turn.text.strip()
        ]
        if turns and call.id not in stored:
            store_call(
                client,
                user_id,
                ImportedCall(call.id, tuple(turns), "recall set", time_zone=recall_set.time_zone),
            )
    return user_id
