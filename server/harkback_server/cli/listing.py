"""`harkback users`, `calls` and `turns`."""

from typing import Annotated

import typer

from harkback import Client
from harkback.v1 import core_pb2
from harkback_server.cli.options import JsonOption, UserOption, client_command
from harkback_server.cli.output import minute, show, show_json, show_list


@client_command
def users(client: Client, as_json: JsonOption = False) -> None:
    """List the users."""
    header = ["user", "turns", "time zone"]
    show_list(client.list_users(), as_json, header, lambda user: [user.id, user.turn_count, user.time_zone])


@client_command
def calls(client: Client, user: UserOption, as_json: JsonOption = False) -> None:
    """List a user's calls, oldest first."""
    show_list(
        client.list_calls(user),
        as_json,
        ["started", "turns", "state", "call"],
        lambda call: [minute(call.started_at), call.turn_count, "ended" if call.ended else "open", call.id],
    )


@client_command
def turns(
    client: Client,
    user: UserOption,
    call: Annotated[str, typer.Option(help="Only this call.", show_default=False)] = "",
    around: Annotated[
        str, typer.Option(help="Only the turns around this one of --call.", show_default=False)
    ] = "",
    as_json: JsonOption = False,
) -> None:
    """Print a user's transcript."""
    current_call = None
    for turn in client.read_around(user, call, around).turns if around else client.list_turns(user, call):
        if as_json:
            show_json(turn)
            continue
        if turn.call_id != current_call:
            gap = "" if current_call is None else "\n"
            show(f"{gap}# {turn.call_id or 'notes'}, {minute(turn.said_at)}")
            current_call = turn.call_id
        who = turn.speaker or core_pb2.Role.Name(turn.role).removeprefix("ROLE_").lower()
        show(f"[{turn.id}] {who}: {turn.text}".replace("\n", "\n    "))
