"""`harkback forget`."""

from datetime import datetime
from typing import Annotated

import typer

from harkback import Client
from harkback.exchange import NO_DEADLINE
from harkback_server.cli.options import UserOption, client_command, time_option
from harkback_server.cli.output import counted, show
from harkback_server.errors import InvalidInputError


@client_command
def forget(
    client: Client,
    user: UserOption,
    call: Annotated[str, typer.Option(help="A whole call, or the call of --turn.", show_default=False)] = "",
    turns: Annotated[list[str] | None, typer.Option("--turn", help="A turn's id. Can be repeated.")] = None,
    notes: Annotated[list[str] | None, typer.Option("--note", help="A note's id. Can be repeated.")] = None,
    entity: Annotated[
        str, typer.Option(help="Every turn that mentions the entity of this id.", show_default=False)
    ] = "",
    since: Annotated[datetime | None, time_option("--since", "Everything said from then.")] = None,
    until: Annotated[datetime | None, time_option("--until", "Everything said before then.")] = None,
    everything: Annotated[bool, typer.Option("--everything", help="Delete the user.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would go.")] = False,
) -> None:
    """Remove turns, a call, an entity, a span of time or a whole user, and scrub them from the disk."""
    if everything == bool(call or turns or notes or entity or since or until):
        raise InvalidInputError("give one of --call, --note, --entity, --since and --until, or --everything")
    if everything:
        deleted = client.delete_user(user, dry_run=dry_run, timeout=NO_DEADLINE)
        what = (
            f"the user, with {counted(deleted.turn_count, 'turn')}"
            if deleted.existed
            else "nothing: no such user"
        )
    else:
        gone = client.forget(
            user,
            call_id=call,
            turn_ids=turns or (),
            whole_call=bool(call) and not turns,
            note_ids=notes or (),
            entity_id=entity,
            since=since,
            until=until,
            dry_run=dry_run,
            timeout=NO_DEADLINE,
        )
        what = counted(gone.turn_count, "turn")
        for source in gone.turns if dry_run else ():
            show(f"{source.call_id or 'note'}/{source.turn_id}")
    show(f"Would forget {what}." if dry_run else f"Forgot {what}.")
    if not dry_run:
        client.flush(user)
