"""Real PostgreSQL and nginx on loopback, for tests and benchmarks."""

import os
import re
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from importlib.util import find_spec
from pathlib import Path

NGINX_CONFIG = Path(__file__).parents[1] / "docker" / "nginx.conf"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _program(name, *folders):
    return shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *map(str, folders)]))


def _postgres_program(name):
    return _program(name, *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True))


class Postgres:
    @staticmethod
    def missing():
        if not (_postgres_program("initdb") and find_spec("psycopg")):
            return "needs PostgreSQL's server programs and the extra `postgres`"
        return ""

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="harkback-postgres-"))
        self._account = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if self._account:
            shutil.chown(self._folder, self._account)
        self.port = free_port()
        self._run("initdb", "--username=harkback", "--auth=trust", "--encoding=UTF8", "--no-sync")
        self.start()
        return self

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self._folder} -c max_connections=300"
        self._run("pg_ctl", "start", "--wait", "--log", self._folder / "log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "--mode=immediate")

    def new_database(self):
        import psycopg

        name = f"test_{uuid.uuid4().hex[:8]}"
        server = f"postgresql://harkback@127.0.0.1:{self.port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def __exit__(self, *_error):
        self.stop()
        shutil.rmtree(self._folder)

    def _run(self, program, *arguments):
        command = [_postgres_program(program), "-D", self._folder / "data", *arguments]
        subprocess.run(command, check=True, user=self._account, cwd=self._folder, stdout=subprocess.DEVNULL)


class Nginx:
    """Runs the configuration in `docker/`, with its addresses moved to loopback."""

    @staticmethod
    def missing():
        return "" if _program("nginx", "/usr/sbin") else "needs nginx"

    def __init__(self, folder, nodes):
        port = free_port()
        self.address = f"127.0.0.1:{port}"
        addresses = iter(nodes)
        config = re.sub(r"node\d+:7411", lambda _: next(addresses), NGINX_CONFIG.read_text())
        config = config.replace("listen 7411", f"listen {self.address}").replace("/tmp/", f"{folder}/")
        path = Path(folder, "nginx.conf")
        path.write_text(config)
        command = [_program("nginx", "/usr/sbin"), "-e", "stderr", "-c", path, "-g", "daemon off;"]
        self._process = subprocess.Popen(command)
        while self._process.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    return
            time.sleep(0.02)
        raise RuntimeError("nginx did not start")

    def __enter__(self):
        return self

    def __exit__(self, *_error):
        self._process.terminate()
        self._process.wait()
