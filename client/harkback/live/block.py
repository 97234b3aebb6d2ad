"""The one block of a prompt that holds memory."""

_HEADING = "What you remember of this caller:"


def memory_block(brief: str, recalled: str) -> str:
    """Empty when there is nothing to say. The service has already made both parts safe for a prompt."""
    return "\n".join(filter(None, [_HEADING, brief, recalled])) if brief or recalled else ""


def is_memory_block(text: str) -> bool:
    return text.startswith(_HEADING)
