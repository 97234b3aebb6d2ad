"""`harkback explore`."""

from contextlib import suppress
from typing import Annotated

import typer

from harkback import Client
from harkback_server.cli.options import client_command
from harkback_server.errors import InvalidInputError, SetupError


@client_command
def explore(
    client: Client,
    user: Annotated[
        str | None,
        typer.Option("--user", "-u", help="Show only this user. Otherwise the page lists them all."),
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="On 127.0.0.1. 0 picks a free one.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in the default browser.")] = True,
) -> None:
    """Serve a local page with a user's graph, facts and recall."""
    import webbrowser

    from harkback_server.explorer.server import Explorer

    if user == "":  # as from an unset variable, which must not show everyone
        raise InvalidInputError("must not be empty", "--user")
    client.status(user or "")  # a wrong address or key is reported here, and not in the page
    try:
        explorer = Explorer(client, user or "", port)
    except OSError as error:
        raise SetupError(
            f"cannot listen on port {port} ({error.strerror}); choose another with --port"
        ) from None
    with explorer, suppress(KeyboardInterrupt):
        print(
            f"The explorer is at {explorer.url}\nThe address holds its secret. Ctrl-C stops it.", flush=True
        )
        if browser:
            webbrowser.open(explorer.url)
        explorer.serve_forever()
