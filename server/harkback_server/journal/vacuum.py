"""Writes an SQLite journal afresh.

`secure_delete` is not enough: when SQLite moves a row to another page, it can leave a copy in the old
page's free space, and deleting the row later does not touch that copy.
"""

import os
from contextlib import closing
from pathlib import Path


def vacuum(path: str) -> str:
    """Returns why it failed, if it did. It needs a new process: SQLite reads its environment only once."""
    os.environ["SQLITE_TMPDIR"] = str(Path(path).parent)  # its working copy holds users' words
    import sqlite3

    try:
        with closing(sqlite3.connect(path, timeout=5, isolation_level=None)) as connection:
            connection.execute("VACUUM")
            busy, *_ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    except sqlite3.Error as error:
        return str(error)
    return "a long read is holding its log" if busy else ""
