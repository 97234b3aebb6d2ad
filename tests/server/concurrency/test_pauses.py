import gc
import weakref

import pytest

from harkback_server.concurrency.pauses import short_pauses, sweep


class Node:
    other = None


@pytest.fixture
def pauses():
    with short_pauses():
        yield
    gc.unfreeze()


def test_no_collection_walks_what_was_loaded_long_before(pauses):
    loaded = [Node() for _ in range(500_000)]

    assert len(gc.get_objects()) < len(loaded) / 5


def test_a_cycle_that_was_set_aside_goes_at_the_next_sweep(pauses):
    node = Node()
    node.other, alive = node, weakref.ref(node)
    gc.collect()
    del node
    gc.collect()
    assert alive()

    sweep()

    assert not alive()
