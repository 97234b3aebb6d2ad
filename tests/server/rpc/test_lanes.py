import asyncio
import threading

import pytest

from harkback_server.errors import BusyError
from harkback_server.rpc.lanes import Lane, Lanes


async def test_a_tenant_whose_requests_hang_and_time_out_leaves_threads_for_another():
    lanes, stuck = Lanes(most_waiting=2), threading.Event()
    for _ in range(20):
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(lanes.run(Lane.LIVE, "slow", stuck.wait), 0.01)
    waiting = [asyncio.create_task(lanes.run(Lane.LIVE, "slow", stuck.wait)) for _ in range(2)]
    assert await lanes.run(Lane.LIVE, "other", abs, -1) == 1
    with pytest.raises(BusyError):
        await lanes.run(Lane.LIVE, "slow", stuck.wait)
    stuck.set()
    assert await asyncio.gather(*waiting) == [True, True]
    lanes.close()
