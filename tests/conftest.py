import os
import subprocess
import sys
import uuid
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from harkback import AsyncClient, Client
from harkback_server.embedded import RunningService
from harkback_server.settings import load_settings
from tests.cluster import Postgres
from tests.servers import Server

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# A developer's own service, key and settings must not reach the tests.
for name in [name for name in os.environ if name.startswith("HARKBACK_")]:
    if not name.startswith("HARKBACK_TEST_"):
        del os.environ[name]
os.environ["HARKBACK_INDEXING__NICENESS"] = "0"


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(os.environ.get("HARKBACK_TEST_DATA") or Path(__file__).parents[2] / "shared" / "data")
    if not folder.is_dir():
        pytest.skip("needs the public data sets, which are not in the repository; set HARKBACK_TEST_DATA")
    return folder


@pytest.fixture(scope="session")
def postgres():
    if reason := Postgres.missing():
        pytest.skip(reason)
    with Postgres() as postgres:
        yield postgres


@pytest.fixture(scope="session")
def running(tmp_path_factory, request):
    """One real service for the whole run. Tests keep out of each other's way by using their own users."""
    flags = {"data": tmp_path_factory.mktemp("data")}
    if os.environ.get("HARKBACK_TEST_POSTGRES"):
        flags["journal_url"] = request.getfixturevalue("postgres").new_database()
    running = RunningService(load_settings(flags=flags))
    yield running
    running.close()


@pytest.fixture(scope="session")
def client(running):
    with Client(running.address) as client:
        yield client


@pytest.fixture
async def async_client(running):
    async with AsyncClient(running.address) as client:
        yield client


@pytest.fixture
def user():
    return f"user-{uuid.uuid4().hex[:8]}"


@pytest.fixture
def cli(running):
    """Runs `harkback ARGUMENTS` against the shared service."""

    def run(*arguments, stdin=None):
        return subprocess.run(
            [sys.executable, "-m", "harkback_server", *map(str, arguments)],
            env=os.environ | {"HARKBACK_SERVER": running.address},
            input=stdin,
            capture_output=True,
            text=True,
        )

    return run


@pytest.fixture
def server(tmp_path):
    """A `harkback serve` process of the test's own, not yet started."""
    server = Server(tmp_path / "data")
    yield server
    server.kill()
