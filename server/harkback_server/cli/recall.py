"""`harkback recall`."""

from datetime import datetime
from typing import Annotated, Any

import typer

from harkback import Client
from harkback.calls.memory import DecayName
from harkback.v1 import memory_pb2 as pb
from harkback_server.cli.options import (
    JsonOption,
    UserOption,
    client_command,
    count_option,
    pairs,
    time_option,
)
from harkback_server.cli.output import counted, show, show_json, warn


def _several(name: str, help_text: str) -> Any:
    return typer.Option(name, help=f"{help_text} Can be repeated.", show_default=False)


@client_command
def recall(
    client: Client,
    query: Annotated[list[str], typer.Argument(help="The question.", show_default=False)],
    user: UserOption,
    now: Annotated[datetime | None, time_option("--now", "Anchors dates and decay.")] = None,
    limit: Annotated[int, count_option("The most memories.")] = 10,
    token_budget: Annotated[int, count_option("The most tokens.")] = 500,
    hops: Annotated[int | None, count_option("Steps through entities; 0 for none. By default 3.")] = None,
    min_confidence: Annotated[
        float | None, typer.Option(help="0 shows the best matches, however weak.")
    ] = None,
    since: Annotated[datetime | None, time_option("--since", "Only what was said from then.")] = None,
    until: Annotated[datetime | None, time_option("--until", "Only what was said before then.")] = None,
    as_of: Annotated[datetime | None, time_option("--as-of", "What was true then.")] = None,
    calls: Annotated[list[str] | None, _several("--call", "Only this call.")] = None,
    roles: Annotated[list[str] | None, _several("--role", "Only user, agent, tool or note.")] = None,
    tags: Annotated[list[str] | None, _several("--tag", "Only turns with this tag.")] = None,
    metadata: Annotated[list[str] | None, _several("--metadata", "Only turns with this NAME=VALUE.")] = None,
    shapes: Annotated[list[str] | None, _several("--shape", "Only turn, episode or fact.")] = None,
    banks: Annotated[list[str] | None, _several("--bank", "Only this bank's facts.")] = None,
    topics: Annotated[list[str] | None, _several("--topic", "One of the question's topics.")] = None,
    recent: Annotated[
        list[str] | None, _several("--after", "What was said just before the question.")
    ] = None,
    decay: Annotated[DecayName | None, typer.Option(help="How age weighs.")] = None,
    rerank: Annotated[bool | None, typer.Option(help="Use the cross-encoder.", show_default=False)] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Say why each memory came.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Ask a user's memory, and print the context that an agent would get."""
    try:
        found = client.recall(
            user,
            " ".join(query),
            now=now,
            limit=limit,
            token_budget=token_budget,
            hops=hops,
            min_confidence=min_confidence,
            since=since,
            until=until,
            as_of=as_of,
            call_ids=calls or (),
            roles=roles or (),  # type: ignore[arg-type]
            tags=tags or (),
            metadata=pairs(metadata, "--metadata"),
            shapes=shapes or (),  # type: ignore[arg-type]
            banks=banks or (),
            topics=topics or (),
            recent_turns=recent or (),
            decay=decay,
            rerank=rerank,
            explain=explain,
        )
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None
    if as_json:
        show_json(found)
        return
    if found.context:
        show(found.context)
        warn(f"confidence {found.confidence:.2f}, {counted(found.tokens, 'token')}")
    elif next(client.list_turns(user, page_size=1), None) is None:
        warn(f"Nothing is stored for the user `{user}`.")
    else:
        warn("Nothing bears on that. --min-confidence 0 shows the nearest matches.")
    if found.indexing_lag:
        warn(f"Still indexing {counted(found.indexing_lag, 'change')}; `harkback flush` waits for that.")
    for place, memory in enumerate(found.memories if explain else (), 1):
        show(_explained(place, memory))


def _explained(place: int, memory: pb.Memory) -> str:
    why = memory.explanation
    signals = ", ".join(
        f"{name} {value:.2f}" for name, value in sorted(why.signals.items()) if abs(value) >= 0.005
    )
    factors = f"relevance {why.relevance:.3f}, decay {why.decay:.2f}, salience {why.salience:g}"
    lines = {
        "from": ", ".join(f"{source.call_id or 'note'}/{source.turn_id}" for source in memory.sources),
        "score": f"{memory.score:.3f} ({factors})",
        "through": " → ".join(hop.entity_name for hop in why.path),
        "signals": signals,
    }
    details = "".join(f"\n   {name:8}{value}" for name, value in lines.items() if value)
    return f"\n{place}. {' '.join(memory.text.split())}{details}"
