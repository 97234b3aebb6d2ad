"""Runs the examples in the manual. Those that need a paid service or a reader's own ids are only parsed."""

import builtins
import re
import shlex
import symtable
from pathlib import Path

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from harkback import Client
from harkback_server.cli.main import build_app
from tests.sample_caller import tell_story

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "client" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SAMPLES = {
    "calls/first.txt": "2024-03-12T09:30:00Z Noor: My sister Sam has my spare key.\n",
    "dentist.srt": "1\n00:00:01,000 --> 00:00:03,000\nSpeaker 1: My tooth hurts.\n",
    "meeting.vtt": "WEBVTT\n\n00:01.000 --> 00:03.000\n<v Noor>Shall we start?\n",
    "tickets.jsonl": '{"text": "My Aurora Kettle leaks."}\n',
    "tickets.csv": "text\nMy Aurora Kettle leaks.\n",
    "products.csv": "id,name\nsku-1,Aurora Kettle\n",
    "notes.txt": "Sam Okoro rang about the lease.\n",
    "statement.csv": "date,amount\n2024-03-12,-4.50\n",
    "plaid-sync.json": '{"added": [{"transaction_id": "a", "merchant_name": "Cafe", "amount": 4}]}',
}
RUNS_UNTIL_STOPPED = {"serve", "explore", "mcp", "models"}
NEEDS_THE_READERS_OWN = re.compile(r"SETS|my-calls|--server|\$|\b\d{7,}\b|--data ")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def names_left_to_the_reader(code):
    tables, used = [top := symtable.symtable(code, "example", "exec")], set()
    for table in tables:
        tables += table.get_children()
        used |= {symbol.get_name() for symbol in table.get_symbols() if symbol.is_global()}
    defined = {each.get_name() for each in top.get_symbols() if each.is_assigned() or each.is_imported()}
    return used - defined - {"client", *vars(builtins)}


@pytest.fixture
def desk(tmp_path, monkeypatch, running, client):
    """A reader's folder, with the service running."""
    for name, text in SAMPLES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HARKBACK_SERVER", running.address)
    if not list(client.list_calls("tiago")):
        tell_story(client, "tiago")
    for user in ("ana", "ann"):
        client.remember(user, "call-0", ["My sister Sam works at Harlow Dental.", "Sam saw Dr Okafor."])
        client.flush(user)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
async def test_the_python_examples_run(page, desk):
    for code in blocks(page, "python"):
        wrapped = "async def example():\n" + "".join(f"    {line}\n" for line in code.splitlines())
        if not names_left_to_the_reader(wrapped):
            with Client() as client:
                exec(wrapped, scope := {"client": client})
                await scope["example"]()


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh")], ids=lambda page: page.name)
def test_the_commands_run(page, desk):
    app = build_app()
    # A command ends with its line, unless a backslash or an open quote carries it on.
    for line in re.findall(
        r"^(?:[^'\n#]|'[^']*')+", "".join(blocks(page, "sh")).replace("\\\n", " "), re.MULTILINE
    ):
        if line.startswith("harkback "):
            _, *arguments = shlex.split(line.partition(" > ")[0], comments=True)
            if arguments[0] in RUNS_UNTIL_STOPPED or NEEDS_THE_READERS_OWN.search(line):
                command = get_command(app)
                while arguments and arguments[0] in getattr(command, "commands", ()):
                    command = command.commands[arguments.pop(0)]
                known = {name for option in command.params for name in (*option.opts, *option.secondary_opts)}
                assert {word for word in arguments if word.startswith("--")} <= known, line
            else:
                result = CliRunner().invoke(app, arguments)
                assert result.exit_code == 0, (line, result.output, result.exception)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target
