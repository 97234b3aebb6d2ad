"""One suite for both adapters. Set HARKBACK_TEST_QDRANT_URL to run it against a server of your own too."""

import os
import uuid

import numpy as np
import pytest

from harkback_server.errors import UnavailableError
from harkback_server.vectors.embedded import EmbeddedStore
from harkback_server.vectors.remote import LOCAL_MODE, RemoteStore
from harkback_server.vectors.settings import VectorSettings
from tests.cluster import free_port

AXES = np.eye(8, dtype=np.float32)
URLS = ["", LOCAL_MODE, *filter(None, [os.environ.get("HARKBACK_TEST_QDRANT_URL")])]


@pytest.fixture(params=URLS, ids=lambda url: url or "embedded")
def store(request, tmp_path):
    return RemoteStore(VectorSettings(url=request.param)) if request.param else EmbeddedStore(tmp_path)


@pytest.fixture
def name(store):
    name = f"harkback-test-{uuid.uuid4().hex}"
    yield name
    store.destroy(name)


@pytest.fixture
def index(store, name):
    index = store.create(name, 8)
    index.add(1, {10: AXES[[0]], 11: AXES[[1, 2, 3]], 12: AXES[:0]})
    index.add(2, {10: AXES[[1]], 2**40: AXES[[4]]})
    yield index
    index.close()


def test_a_search_gives_one_users_turns_once_each_best_first(index):
    assert index.nearest(1, AXES[2] + AXES[3] + AXES[0] / 2, 10) == [11, 10]
    assert index.nearest(2, AXES[4], 1) == [2**40]
    assert index.nearest(3, AXES[0], 10) == []


def test_adding_again_changes_nothing(index):
    index.add(1, {11: AXES[[1, 2, 3]]})
    assert index.count(1) == 4


def test_removing_a_turn_takes_all_its_passages_and_nobody_elses(index):
    index.remove(1, [11, 12, 99])
    assert (index.count(1), index.count(2)) == (1, 2)
    index.drop_user(1)
    assert (index.count(1), index.count(2)) == (0, 2)


def test_a_saved_index_opens_again_and_a_destroyed_one_does_not(store, name):
    assert store.open(name) is None
    index = store.create(name, 8)
    index.add(1, {10: AXES[[0]]})
    index.save()
    index.close()
    index = store.open(name)
    assert index.nearest(1, AXES[0], 1) == [10]
    index.close()
    store.destroy(name)
    assert store.open(name) is None


def test_a_dead_server_is_unavailable_and_not_missing():
    with pytest.raises(UnavailableError, match="Qdrant"):
        RemoteStore(VectorSettings(url=f"http://127.0.0.1:{free_port()}")).open("any")
