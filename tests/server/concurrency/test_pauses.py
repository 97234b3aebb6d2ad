import gc
import os
import platform
import weakref

import pytest

from bench.measuring import megabytes
from harkback_server.concurrency.allocator import give_back_free_memory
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


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc keeps freed memory so")
def test_memory_that_was_freed_between_live_objects_goes_back_to_the_system():
    blocks = [b"x" * 50_000 for _ in range(2_000)]
    blocks = blocks[::20]
    before = megabytes([os.getpid()], "RssAnon")
    give_back_free_memory()
    assert before - megabytes([os.getpid()], "RssAnon") > 50
