"""`harkback mcp`."""

import asyncio
from typing import Annotated

import typer

from harkback import Client
from harkback.tools import TOOL_NAMES, Tools
from harkback_server.cli.options import UserOption, client_command
from harkback_server.errors import InvalidInputError


@client_command
def mcp(
    client: Client,
    user: UserOption,
    tool: Annotated[
        list[str] | None,
        typer.Option(help=f"Offer only this tool; can be repeated. One of {', '.join(TOOL_NAMES)}."),
    ] = None,
    time_zone: Annotated[str, typer.Option(help="By default the user's own.", show_default=False)] = "",
) -> None:
    """Offer one user's memory to an MCP host, over standard input and output."""
    from harkback_server.mcp_server import serve_standard_streams

    try:
        tools = Tools(client, user, tool or TOOL_NAMES, time_zone=time_zone, timeout=client.timeout)
    except ValueError as error:
        raise InvalidInputError(str(error)) from None
    asyncio.run(serve_standard_streams(tools))
