"""Logs as JSON lines, without users' words."""

import json
import logging
import traceback
from datetime import UTC, datetime
from pathlib import Path

_STANDARD = vars(logging.makeLogRecord({})).keys() | {"message"}


def describe_failure(error: BaseException) -> dict[str, object]:
    """Its type and where it came from. Never its message, which may quote what a user said."""
    frames = traceback.extract_tb(error.__traceback__)[-8:]
    return {
        "error": type(error).__name__,
        "trace": [f"{Path(frame.filename).name}:{frame.lineno} {frame.name}" for frame in frames],
    }


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        line |= {name: value for name, value in vars(record).items() if name not in _STANDARD}
        if record.exc_info and record.exc_info[1]:
            line |= describe_failure(record.exc_info[1])
        return json.dumps(line, default=str)


def log_to_standard_error(level: str) -> None:
    """Libraries log only their warnings, since their debug lines can hold requests."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for package in ("harkback_server", "harkback_graph"):
        logging.getLogger(package).setLevel(level.upper())
