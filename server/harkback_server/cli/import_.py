"""`harkback import`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import grpc
import typer

from harkback import Client, HarkbackError
from harkback_server.cli.options import Where, client_command
from harkback_server.cli.output import counted, show, warn
from harkback_server.cli.progress import progress_bars, wait_until_indexed
from harkback_server.errors import InvalidInputError
from harkback_server.transcripts import (
    DateOrder,
    ImportedCall,
    ReadOptions,
    TranscriptError,
    read_calls,
    store_call,
)
from harkback_server.transcripts.files import find_files
from harkback_server.transcripts.stamps import read_moment, read_zone

_Files = Iterator[tuple[str, list[ImportedCall]]]


@client_command
def import_(
    where: Where,
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...", help="Files, folders, zip archives, or `-` for standard input.", readable=False
        ),
    ],
    user: Annotated[
        str | None, typer.Option("--user", "-u", help="Whose calls they are. A recall set names its own.")
    ] = None,
    at: Annotated[
        str | None, typer.Option(metavar="TIME", help="When the call began, for files that carry no date.")
    ] = None,
    time_zone: Annotated[
        str,
        typer.Option(
            metavar="ZONE", help="The IANA zone of times that name none, else UTC. Kept for the user."
        ),
    ] = "",
    callers: Annotated[
        list[str] | None,
        typer.Option("--caller", metavar="LABEL", help="The speaker who is the user. Can be repeated."),
    ] = None,
    agents: Annotated[
        list[str] | None,
        typer.Option("--agent", metavar="LABEL", help="The speaker who is the agent. Can be repeated."),
    ] = None,
    date_order: Annotated[DateOrder | None, typer.Option(help="How to read 01/02/2024.")] = None,
    encoding: Annotated[str, typer.Option(help="Such as cp1252 or utf-16.")] = "utf-8",
    prose: Annotated[bool, typer.Option("--prose", help="Take text as it stands, with no speakers.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the turns and store nothing.")] = False,
    wait: Annotated[bool, typer.Option(help="Wait until the turns are indexed.")] = True,
) -> None:
    """Load transcripts: Vapi, Retell, ElevenLabs, LiveKit, Deepgram, AssemblyAI, Whisper, WebVTT, SRT,
    message lists, ChatGPT exports, CSV, "Name: text" and recall sets."""
    if user == "":  # an unset shell variable
        raise InvalidInputError("must not be empty", "--user")
    try:
        read_zone(time_zone)
        "x".encode(encoding)
        start = read_moment(at, date_order)
    except (TranscriptError, LookupError) as error:
        raise typer.BadParameter(str(error)) from None
    options = ReadOptions(
        start, time_zone, tuple(callers or ()), tuple(agents or ()), date_order, encoding, prose
    )

    failed: list[str] = []
    files = _read(paths, options, failed)
    if dry_run:
        _preview(files)
    else:
        with where.connect() as client:
            users = _store(client, files, user, failed)
            for user_id in users if wait else ():
                wait_until_indexed(client, user_id)
    if failed:
        warn(f"{counted(len(failed), 'file')} could not be imported.")
        raise typer.Exit(1)


def _read(paths: Sequence[Path], options: ReadOptions, failed: list[str]) -> _Files:
    """One file at a time, so that memory follows the largest file and not the folder."""
    for path in paths:
        try:
            files = find_files(path)
        except TranscriptError as error:
            _fail(str(path), error, failed)
            continue
        for file in files:
            try:
                calls = read_calls(file.read(), options, file.name)
            except TranscriptError as error:
                _fail(file.name, error, failed)
                continue
            remarks = {call.remark for call in calls} if calls else {"nothing was said in it"}
            for remark in sorted(filter(None, remarks)):
                warn(f"{file.name}: {remark}")
            yield file.name, calls


def _store(client: Client, files: _Files, user: str | None, failed: list[str]) -> list[str]:
    """Returns the users who were written to."""
    totals = Counter[str]()
    users: dict[str, None] = {}
    owner = ""
    with progress_bars() as bars:
        bar = bars.add_task("Storing", total=None)
        for name, calls in files:
            totals["read"] += sum(len(call.turns) for call in calls)
            bars.update(bar, total=totals["read"])
            try:
                for call in calls:
                    owner = owner or call.user_id
                    user_id = _user_of(call, user, owner)
                    totals["changed"] += store_call(
                        client, user_id, call, lambda sent: bars.advance(bar, sent)
                    )
                    totals.update(calls=1, turns=len(call.turns))
                    users[user_id] = None
            except (TranscriptError, HarkbackError) as error:
                if isinstance(error, HarkbackError) and error.code is not grpc.StatusCode.INVALID_ARGUMENT:
                    raise  # no other file would fare better
                _fail(name, error, failed)
    known = totals["turns"] - totals["changed"]
    show(
        f"Imported {counted(totals['turns'], 'turn')} in {counted(totals['calls'], 'call')}"
        + (f"; {known:,} already stored." if known else ".")
    )
    return list(users)


def _user_of(call: ImportedCall, user: str | None, owner: str) -> str:
    """`owner` is the first user that a file of this run named."""
    if user and call.user_id not in ("", owner):
        # Recall sets number their calls alike, so the second would overwrite the first.
        raise TranscriptError(f"it is {call.user_id}'s, and an earlier file was {owner}'s; leave out --user")
    if not (user or call.user_id):
        raise TranscriptError("it does not say whose calls these are; pass --user")
    return user or call.user_id


def _preview(files: _Files) -> None:
    for name, calls in files:
        for call in calls:
            show(f"# {name}: {call.format}, call {call.id}, {counted(len(call.turns), 'turn')}")
            for turn in call.turns:
                who = f"{turn.speaker} ({turn.role})" if turn.speaker else turn.role
                show(f"{turn.said_at:%Y-%m-%dT%H:%M:%SZ} {who}: {turn.text}".replace("\n", "\n    "))


def _fail(name: str, error: Exception, failed: list[str]) -> None:
    failed.append(name)
    warn(f"error: {name}: {error}")
