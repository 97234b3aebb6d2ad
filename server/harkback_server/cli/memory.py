"""`harkback remember` and `harkback note`."""

from datetime import datetime
from typing import Annotated, Literal

import typer

from harkback import Client, Turn
from harkback_server.cli.options import UserOption, client_command, pairs, time_option
from harkback_server.cli.output import show

_Text = Annotated[list[str], typer.Argument(help="The words.", show_default=False)]
_Id = Annotated[
    str, typer.Option("--id", help="New text under an existing id corrects it.", show_default=False)
]
_At = Annotated[datetime | None, time_option("--at", "When it was said. By default now.")]
_Tags = Annotated[list[str] | None, typer.Option("--tag", help="Can be repeated.")]
_Metadata = Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE", help="Can be repeated.")]
_Salience = Annotated[float, typer.Option(help="A positive factor on its score.")]
_Pinned = Annotated[bool, typer.Option("--pin", help="It does not decay.")]


@client_command
def remember(
    client: Client,
    text: _Text,
    user: UserOption,
    call: Annotated[str, typer.Option(help="The call's id.", show_default=False)],
    role: Literal["user", "agent", "tool"] = "user",
    speaker: str = "",
    turn_id: _Id = "",
    at: _At = None,
    tags: _Tags = None,
    metadata: _Metadata = None,
    salience: _Salience = 1.0,
    pinned: _Pinned = False,
    time_zone: Annotated[str, typer.Option(help="The user's IANA time zone, which is kept.")] = "",
    end: Annotated[bool, typer.Option("--end", help="The call is over after this turn.")] = False,
) -> None:
    """Store one turn of a call, and print its id."""
    turn = Turn(
        " ".join(text),
        role,
        speaker,
        at,
        turn_id,
        tags or (),
        pairs(metadata, "--metadata"),
        salience,
        pinned,
    )
    show(client.remember(user, call, turn, time_zone=time_zone).turn_ids[0])
    if end:
        client.end_call(user, call)


@client_command
def note(
    client: Client,
    text: _Text,
    user: UserOption,
    note_id: _Id = "",
    at: _At = None,
    tags: _Tags = None,
    metadata: _Metadata = None,
    salience: _Salience = 1.0,
    pinned: _Pinned = False,
) -> None:
    """Store a text that belongs to no call, and print its id."""
    stored = client.add_note(
        user,
        " ".join(text),
        id=note_id,
        said_at=at,
        tags=tags or (),
        metadata=pairs(metadata, "--metadata"),
        salience=salience,
        pinned=pinned,
    )
    show(stored.id)
