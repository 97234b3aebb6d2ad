import os

from mcp import Client, StdioServerParameters

from harkback import Tools
from tests.servers import HARKBACK


async def test_an_mcp_host_gets_the_same_tools_for_the_user_that_it_fixed(running, client, user):
    program, *arguments = [*HARKBACK, "mcp", "--user", user, "--server", running.address]
    async with Client(StdioServerParameters(command=program, args=arguments, env=dict(os.environ))) as host:
        listed = (await host.list_tools()).tools
        noted = await host.call_tool("remember_note", {"text": "The gate code is 4711."})
        found = await host.call_tool("search_memory", {"query": "gate code"})
        refused = await host.call_tool("search_memory", {"query": "gate code", "user_id": "sam"})
    assert {tool.name: tool.input_schema for tool in listed} == {
        t.name: t.schema for t in Tools(client, user)
    }
    assert [tool.name for tool in listed if not tool.annotations.read_only_hint] == ["remember_note"]
    assert (noted.is_error, found.is_error, refused.is_error) == (False, False, True)
    assert "4711" in found.content[0].text
    assert [turn.text for turn in client.list_turns(user)] == ["The gate code is 4711."]


def test_an_unknown_tool_is_named(cli):
    result = cli("mcp", "--user", "ana", "--tool", "serch")
    assert result.returncode == 1
    assert "no tool 'serch'" in result.stderr
