"""A conversation from a ChatGPT data export: a tree of edits and retries, of which one branch was kept."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct, convert

from harkback_server.transcripts.labels import fold
from harkback_server.transcripts.messages import words_of
from harkback_server.transcripts.stamps import from_epoch
from harkback_server.transcripts.transcript import Transcript, TranscriptError, Utterance

# The app draws these as links; as text they are private-use characters around internal ids.
_CITATION = re.compile("\ue200(?:cite|filecite|navlist)\ue202[^\ue200\ue201]*\ue201")


class _Author(Struct):
    role: str


class _Content(Struct):
    content_type: str = "text"
    parts: list[Any] | None = None


class _Message(Struct):
    author: _Author
    content: _Content | None = None
    create_time: float | None = None
    recipient: str | None = None
    metadata: dict[str, Any] | None = None


class _Node(Struct):
    message: _Message | None = None
    parent: str | None = None


class _Conversation(Struct):
    mapping: dict[str, _Node]
    current_node: str | None = None
    conversation_id: str | None = None
    id: str | None = None
    create_time: float | None = None


def read_chatgpt(document: dict[str, Any]) -> Transcript | None:
    if not isinstance(document.get("mapping"), dict):
        return None
    conversation = convert(document, _Conversation, strict=False)
    utterances = [
        Utterance(
            _CITATION.sub("", words_of(message.content.parts)),
            message.author.role,
            from_epoch(message.create_time),
            id=node_id,
        )
        for node_id, message in reversed(list(_kept_branch(conversation)))
        if message.content and _was_shown(message)
    ]
    return Transcript(
        "chatgpt",
        utterances,
        id=conversation.conversation_id or conversation.id or "",
        started_at=from_epoch(conversation.create_time),
    )


def _kept_branch(conversation: _Conversation) -> Iterator[tuple[str, _Message]]:
    """From the last message back to the first."""
    unseen = dict(conversation.mapping)
    node_id = conversation.current_node
    if node_id and node_id not in unseen:
        raise TranscriptError(f"current_node is {node_id!r}, which is not in the conversation's mapping")
    if not node_id:
        parents = {node.parent for node in unseen.values()}
        leaves = {key: node.message for key, node in unseen.items() if key not in parents and node.message}
        node_id = max(reversed(leaves), key=lambda key: leaves[key].create_time or 0, default=None)
    while node_id and (node := unseen.pop(node_id, None)):
        if node.message:
            yield node_id, node.message
        node_id = node.parent


def _was_shown(message: _Message) -> bool:
    return (
        fold(message.author.role) in ("user", "assistant")
        and message.recipient in (None, "all")
        and not (message.metadata or {}).get("is_visually_hidden_from_conversation")
    )
