import pytest

from tests.sample_caller import tell_story


@pytest.fixture(scope="session")
def tiago(client):
    """A user with the whole story, whom no test changes."""
    tell_story(client, "graph-tiago")
    return "graph-tiago"
