"""The `harkback` command."""

import os
import sys
from importlib import import_module

import typer

from harkback import HarkbackError
from harkback_server.cli.output import warn
from harkback_server.errors import ServiceError

# Each module has a function of the command's name, or a typer.Typer for a group of commands.
_COMMANDS = {
    "Memory": {
        "recall": "recall",
        "remember": "memory",
        "note": "memory",
        "forget": "forget",
        "import": "import_",
        "mcp": "mcp",
        "records": "records",
    },
    "Look around": {"users": "listing", "calls": "listing", "turns": "listing"},
    "Facts": dict.fromkeys(("brief", "facts", "episodes", "distill"), "facts"),
    "Graph": {"graph": "graph", "explore": "explore"},
    "Linking": {
        "link": "link",
        **dict.fromkeys(("merge", "split", "rename", "alias", "relink"), "corrections"),
    },
    "Measuring": {"eval": "eval_", "tune": "tune"},
    "Operation": {
        "serve": "serve",
        "status": "status",
        "health": "status",
        "flush": "status",
        "models": "models",
        "keys": "keys",
        **dict.fromkeys(("export", "import-user", "backup", "restore"), "moving"),
        **dict.fromkeys(("check", "reindex"), "repair"),
    },
}


def build_app(only: str | None = None) -> typer.Typer:
    """With `only`, the other commands are not imported, which keeps a short command quick."""
    app = typer.Typer(
        name="harkback",
        help="Long-term memory for voice agents.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown",
    )
    app.callback()(lambda: None)
    for panel, commands in _COMMANDS.items():
        for name, module in commands.items():
            if only in (None, name):
                found = vars(import_module(f"harkback_server.cli.{module}"))
                python_name = name.replace("-", "_")
                command = found.get(f"{python_name}_", found.get(python_name))
                if isinstance(command, typer.Typer):
                    app.add_typer(command, name=name, rich_help_panel=panel)
                else:
                    assert command is not None
                    app.command(name, rich_help_panel=panel)(command)
    return app


def main() -> None:
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    asked = sys.argv[1] if len(sys.argv) > 1 else ""
    try:
        build_app(asked if any(asked in commands for commands in _COMMANDS.values()) else None)()
    except (HarkbackError, ServiceError) as error:
        warn(f"error: {error}")
        sys.exit(1)
    except OSError as error:
        warn(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
        sys.exit(1)
