"""Makes memories of what was packed, so that they and the context hold the same words."""

from collections.abc import Iterable, Sequence
from itertools import groupby

import msgspec

from harkback_server.history.history import History
from harkback_server.recall.context import Context, speaker_label
from harkback_server.recall.memory import Explanation, Memory
from harkback_server.recall.picks import Pick
from harkback_server.recall.question import Shape


class Placed(msgspec.Struct, frozen=True, gc=False):
    """A pick that is in the context."""

    pick: Pick
    chain: Sequence[int]  # the rows that lead to it, in order
    extras: Sequence[int]  # the rows that are shown for its sake alone


def recollect(
    history: History, context: Context, placed: Iterable[Placed], explain: bool
) -> tuple[tuple[Memory, ...], str]:
    """The memories, best first, and the context in the same order. `placed` is in the order of the picks."""
    memories, order = [], []
    for _, merged in groupby(sorted(placed, key=_memory_number), key=_memory_number):
        parts = list(merged)
        memories.append(_memory(history, context, parts, explain))
        order += [*parts[0].chain, parts[0].pick.hit.row]
    return tuple(memories), context.render(order)


def _memory_number(placed: Placed) -> int:
    return placed.pick.memory


def _memory(history: History, context: Context, parts: Sequence[Placed], explain: bool) -> Memory:
    pick = parts[0].pick
    hit, summary, turn = pick.hit, pick.hit.summary, history.turns[pick.hit.row]
    sources = [part.pick.hit.row for part in parts]
    extras = {row for part in parts for row in part.extras}
    rows = [row for row in parts[0].chain if row in extras]
    rows += sorted(extras.difference(rows).union(sources), key=history.position.item)
    text = context.lines[hit.row].text
    if len(rows) > 1:
        text = "\n".join(f"{speaker_label(history.turns[row])}: {context.lines[row].text}" for row in rows)
    if summary and summary.shape is Shape.EPISODE:
        text, sources = f"{summary.text}\n{text}".strip(), list(dict.fromkeys([hit.row, *rows]))
    elif summary:
        text, sources = summary.text, list(summary.rows)
    explanation = (
        Explanation(hit.relevance, hit.decay, turn.salience, hit.signals, hit.path) if explain else None
    )
    return Memory(
        text=text,
        said_at=turn.said_at,
        score=hit.score,
        sources=tuple(history.turns[row] for row in sources),
        context_sources=tuple(history.turns[row] for row in rows if row not in sources),
        shape=summary.shape if summary else Shape.TURN,
        id=summary.id if summary else "",
        bank=summary.bank if summary else "",
        past=hit.past,
        topic=pick.topic.text,
        happened=next(iter(history.happened(hit.row)), None),
        explanation=explanation,
    )
