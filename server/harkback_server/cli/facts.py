"""`harkback facts`, `brief`, `episodes` and `distill`."""

from datetime import datetime
from typing import Annotated

import typer

from harkback import Client
from harkback.v1 import fact_pb2 as pb
from harkback_server.cli.options import JsonOption, UserOption, client_command, count_option, time_option
from harkback_server.cli.output import counted, minute, show, show_json, show_list, warn
from harkback_server.cli.progress import wait_until_indexed

facts = typer.Typer(help="List and edit what has been distilled from a user's calls.", no_args_is_help=True)

_Id = Annotated[str, typer.Argument(metavar="ID", help="The fact's id, from `facts list`.")]
_Bank = Annotated[
    str, typer.Option(help="Its bank. By default it is chosen from the text.", show_default=False)
]
_Tags = Annotated[list[str] | None, typer.Option("--tag", help="Can be repeated.", show_default=False)]
_Durable = Annotated[bool | None, typer.Option(help="Whether it will always matter.", show_default=False)]


@facts.command("list")
@client_command
def list_(
    client: Client,
    user: UserOption,
    banks: Annotated[
        list[str] | None, typer.Option("--bank", help="Only this bank. Can be repeated.")
    ] = None,
    past: Annotated[bool, typer.Option("--past", help="Also those that have been replaced.")] = False,
    as_of: Annotated[datetime | None, time_option("--as-of", "As they stood then.")] = None,
    as_json: JsonOption = False,
) -> None:
    """List a user's facts, oldest first."""
    found = client.list_facts(user, banks=banks or (), include_past=past, as_of=as_of)
    show_list(found, as_json, ["id", "since", "bank", "fact"], _cells)


@facts.command()
@client_command
def add(
    client: Client,
    text: Annotated[str, typer.Argument(help='One sentence, such as "The caller lives in Cork."')],
    user: UserOption,
    bank: _Bank = "",
    tags: _Tags = None,
    durable: _Durable = None,
    pinned: Annotated[bool, typer.Option("--pin", help="Keep it in the brief.")] = False,
    since: Annotated[datetime | None, time_option("--since", "When it became true. By default now.")] = None,
) -> None:
    """Add a fact, and print its id."""
    show(
        client.add_fact(
            user, text, bank=bank, tags=tags or (), durable=durable, pinned=pinned, since=since
        ).fact.id
    )


@facts.command()
@client_command
def correct(
    client: Client,
    fact_id: _Id,
    user: UserOption,
    text: Annotated[str, typer.Argument(help="The right words.", show_default=False)] = "",
    bank: Annotated[str, typer.Option(help="The right bank.", show_default=False)] = "",
    tags: _Tags = None,
    durable: _Durable = None,
) -> None:
    """Correct a fact, and print its id, which new text changes. Distillation does not undo it."""
    show(client.correct_fact(user, fact_id, text, bank=bank, tags=tags or (), durable=durable).fact.id)


@facts.command()
@client_command
def pin(
    client: Client,
    fact_id: _Id,
    user: UserOption,
    undo: Annotated[bool, typer.Option("--undo", help="Unpin it.")] = False,
) -> None:
    """Keep a fact from decaying, and put it in the brief."""
    show(f"{'Unpinned' if undo else 'Pinned'}: {client.pin_fact(user, fact_id, not undo).fact.text}")


@facts.command()
@client_command
def delete(client: Client, fact_id: _Id, user: UserOption) -> None:
    """Delete a fact. The turns that it came from stay: `forget` removes those."""
    client.delete_fact(user, fact_id)
    show("Deleted.")


@facts.command()
@client_command
def banks(client: Client, as_json: JsonOption = False) -> None:
    """List the banks that facts are sorted into."""
    show_list(
        client.list_banks().banks,
        as_json,
        ["bank", "half-life", "floor", "holds"],
        lambda bank: [bank.name, f"{bank.half_life_days:g} days", f"{bank.floor:g}", bank.description],
    )


@client_command
def brief(
    client: Client,
    user: UserOption,
    token_budget: Annotated[int, count_option("The most tokens.")] = 300,
    now: Annotated[datetime | None, time_option("--now", "Decides which plans are still open.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Print what an agent should know as a call starts."""
    response = client.brief(user, token_budget=token_budget, now=now)
    if as_json:
        show_json(response)
    elif response.text:
        show(response.text)
    else:
        warn("Nothing is known of this user, or the budget is too small to say it.")


@client_command
def episodes(
    client: Client,
    user: UserOption,
    call: Annotated[str, typer.Option(help="Only this call.", show_default=False)] = "",
    as_json: JsonOption = False,
) -> None:
    """List a user's episodes, oldest first."""
    show_list(
        client.list_episodes(user, call),
        as_json,
        ["started", "turns", "call", "title"],
        lambda episode: [minute(episode.started_at), len(episode.turn_ids), episode.call_id, episode.title],
    )


@client_command
def distill(
    client: Client,
    user: Annotated[str, typer.Option("--user", "-u", help="By default, everyone.", show_default=False)] = "",
    again: Annotated[bool, typer.Option("--again", help="Also redo what is done. Edits are kept.")] = False,
) -> None:
    """Run the nightly pass now: distil what is left, and consolidate."""
    done = pb.DistillResponse()
    wait_until_indexed(client, user, lambda: done.CopyFrom(client.distill(user, again=again)))
    show(
        f"Distilled {counted(done.episode_count, 'episode')}, and joined "
        f"{counted(done.joined_count, 'rewording')}."
    )
    if done.total_tokens:
        show(f"The LLM spent {counted(done.tokens, 'token')}, and has spent {done.total_tokens:,} in all.")
    if done.waiting_count:
        warn(
            f"The LLM failed on {counted(done.waiting_count, 'episode')}. The local distiller's facts stand "
            "in, and it will be asked again. If this goes on, check `facts.distiller` and the log."
        )
        raise typer.Exit(1)


def _cells(fact: pb.Fact) -> list[object]:
    marks = {
        f"past since {minute(fact.until)[:10]}": fact.HasField("until"),
        "durable": fact.durable,
        "pinned": fact.pinned,
        f"{len(fact.sources)} sources": len(fact.sources) > 1,
    }
    remark = ", ".join(mark for mark, applies in marks.items() if applies)
    return [fact.id, minute(fact.since)[:10], fact.bank, f"{fact.text} ({remark})" if remark else fact.text]
