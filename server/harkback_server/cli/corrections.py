"""`harkback merge`, `split`, `rename`, `alias` and `relink`."""

from typing import Annotated

import typer

from harkback import Client
from harkback.exchange import NO_DEADLINE
from harkback.v1.linking_pb2 import MentionPlace
from harkback_server.cli.options import UserOption, client_command
from harkback_server.cli.output import counted, show
from harkback_server.cli.progress import wait_until_indexed
from harkback_server.errors import InvalidInputError

EntityArgument = Annotated[
    str, typer.Argument(help="The entity's id, as `harkback graph entities` shows it.")
]


@client_command
def merge(
    client: Client,
    user: UserOption,
    entities: Annotated[list[str], typer.Argument(help="Ids. The first is kept.")],
) -> None:
    """Make one entity of several."""
    show(f"Merged into {client.merge_entities(user, *entities, timeout=NO_DEADLINE).entity_id}.")


@client_command
def split(
    client: Client,
    user: UserOption,
    entity: EntityArgument,
    text: Annotated[str, typer.Option(help="Every mention with this text.", show_default=False)] = "",
    call: Annotated[str, typer.Option(help="Every mention in this call, or the call of --turn.")] = "",
    turns: Annotated[
        list[str] | None, typer.Option("--turn", help="Every mention in this turn. Can be repeated.")
    ] = None,
) -> None:
    """Give some of an entity's mentions to a new entity."""
    if not (text or call or turns):
        raise InvalidInputError("say which mentions, with --text, --call or --turn")
    if call and not turns:
        turns = [
            mention.turn_id
            for mention in client.list_mentions(user, entity=entity, call_id=call, include_weak=True)
        ]
        if not turns:
            raise InvalidInputError("does not mention the entity", "--call")
    places = [MentionPlace(call_id=call, turn_id=turn) for turn in turns or ()]
    show(f"Split off {client.split_entity(user, entity, places, text=text, timeout=NO_DEADLINE).entity_id}.")


@client_command
def rename(client: Client, user: UserOption, entity: EntityArgument, name: str) -> None:
    """Set the name that an entity is shown by."""
    client.rename_entity(user, entity, name, timeout=NO_DEADLINE)
    show(f"{entity} is now {name}.")


@client_command
def alias(client: Client, user: UserOption, entity: EntityArgument, name: str) -> None:
    """Add a name by which an entity is found, and to which later mentions are linked."""
    client.add_alias(user, entity, name, timeout=NO_DEADLINE)
    show(f"{entity} is also {name}.")


@client_command
def relink(
    client: Client,
    user: Annotated[
        str, typer.Option("--user", "-u", help="By default every user.", show_default=False)
    ] = "",
) -> None:
    """Link stored histories again from their kept parses. Corrections hold."""
    users = [user] if user else [one.id for one in client.list_users()]
    for one in users:
        client.relink(one)
    wait_until_indexed(client, user)
    show(f"Relinked {counted(len(users), 'user')}.")
