"""A real `harkback serve` in a process of its own, for tests and benchmarks."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

from harkback import Client

HARKBACK = [sys.executable, "-m", "harkback_server"]


class Server:
    def __init__(self, data, log=None):
        self.data = Path(data)
        self.log = Path(log or f"{data}.log")
        self.address = "127.0.0.1:0"  # after a restart it has the same port
        self.process = None

    def start(self, *settings, timeout=120, **popen):
        """Each setting is NAME=VALUE."""
        command = [*HARKBACK, "serve", "--data", self.data, "--listen", self.address]
        with self.log.open("a") as log, self.log.open() as reader:
            reader.seek(0, 2)
            self.process = subprocess.Popen(
                [*command, *(f"--set={each}" for each in settings)], stderr=log, **popen
            )
            deadline, written = time.monotonic() + timeout, ""
            while time.monotonic() < deadline:
                ended = self.process.poll() is not None
                written += reader.read()
                for line in written.split("\n")[:-1]:
                    if '"message": "serving"' in line:
                        self.address = json.loads(line)["address"]
                        return self
                if ended:
                    break
                time.sleep(0.02)
        self.kill()
        raise RuntimeError(f"the server did not start:\n{written}")

    def client(self, **options):
        return Client(self.address, **options)

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        return self.process.wait(60)

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_error):
        if self.process and self.process.poll() is None:
            self.stop()


def files_holding(folder, *words):
    """In any letter case. Another process reads them: closing a file here would drop our locks on it."""
    patterns = [argument for word in words for argument in ("-e", word)]
    found = subprocess.run(
        ["grep", "-rlaiF", *patterns, folder], capture_output=True, text=True, env={"LC_ALL": "C"}
    )
    return found.stdout.split()
