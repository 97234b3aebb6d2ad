"""`harkback status` and `harkback flush`."""

from typing import Annotated

import typer

from harkback import Client
from harkback.errors import from_rpc_error
from harkback_server.cli.options import JsonOption, client_command
from harkback_server.cli.output import counted, show, show_json
from harkback_server.cli.progress import wait_until_indexed

_AnyUser = Annotated[str, typer.Option("--user", "-u", help="Only this user.", show_default=False)]


@client_command
def status(client: Client, user: _AnyUser = "", as_json: JsonOption = False) -> None:
    """Say how the service is doing."""
    state = client.status(user)
    if as_json:
        show_json(state)
        return
    show(f"Harkback {state.version} is serving, with {state.embedding_model}.")
    show(
        f"{counted(state.indexing_lag, 'change')} to index."
        if state.indexing_lag
        else "Everything is indexed."
    )
    for problem in state.problems:
        show(f"problem: {problem}")


@client_command
def health(client: Client) -> None:
    """Exit with 0 if the standard health service says SERVING. It needs no key."""
    import grpc
    from grpc_health.v1 import health_pb2, health_pb2_grpc

    try:
        answer = health_pb2_grpc.HealthStub(client.channel).Check(health_pb2.HealthCheckRequest(), timeout=5)
    except grpc.RpcError as error:
        raise from_rpc_error(error, client.server) from None
    show(answer.ServingStatus.Name(answer.status))
    raise typer.Exit(answer.status != answer.SERVING)


@client_command
def flush(client: Client, user: _AnyUser = "") -> None:
    """Wait until everything acknowledged is indexed, distilled and erased."""
    wait_until_indexed(client, user)
