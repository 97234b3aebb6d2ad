import asyncio

import pytest

from harkback_server.streaming.lookahead import Lookahead


class Call:
    """A lookahead whose recalls finish when the test says so."""

    def __init__(self, spare_time):
        self.recalls = []
        self.may_finish = asyncio.Event()
        self.memory_is_unchanged = True
        self.lookahead = Lookahead(self._recall, self._still_holds, lambda: spare_time)
        self.answer = None

    async def hear(self, text, final=False):
        if self.answer:
            self.answer.cancel()
        self.answer = asyncio.create_task(self.lookahead.answer(text, final))
        await settle()

    async def finish(self):
        self.may_finish.set()
        return await self.answer

    async def _recall(self, text, _final):
        self.recalls.append(text)
        await self.may_finish.wait()
        return f"about {text}"

    async def _still_holds(self, _answer):
        return self.memory_is_unchanged


async def settle():
    for _ in range(10):
        await asyncio.sleep(0)


@pytest.fixture
def spare_time():
    return asyncio.Semaphore(1)


async def test_transcripts_that_are_overtaken_while_they_wait_cost_nothing(spare_time):
    call = Call(spare_time)
    for text in ("where", "where is", "where is my", "where is my key"):
        await call.hear(text)
    assert await call.finish() == "about where is my key"
    assert call.recalls == ["where", "where is my key"]


@pytest.mark.parametrize("finished_early", [False, True])
async def test_a_final_transcript_takes_over_the_early_recall_of_its_words(spare_time, finished_early):
    call = Call(spare_time)
    await call.hear("my key")
    if finished_early:
        await call.finish()
    await call.hear("My key?", final=True)
    assert await call.finish() == "about my key"
    assert call.recalls == ["my key"]


async def test_an_early_answer_is_not_used_once_memory_has_changed(spare_time):
    call = Call(spare_time)
    await call.hear("my key")
    await call.finish()
    call.memory_is_unchanged = False
    await call.hear("My key?", final=True)
    assert await call.finish() == "about My key?"


async def test_a_final_transcript_does_not_wait_behind_other_calls_interim_ones(spare_time):
    talker, waiter = Call(spare_time), Call(spare_time)
    await talker.hear("and another thing")
    await waiter.hear("my key")
    assert waiter.recalls == []
    await waiter.hear("My key?", final=True)
    assert await waiter.finish() == "about My key?"
    await talker.finish()
    await settle()
    assert waiter.recalls == ["My key?"]


async def test_a_turn_can_wait_for_the_recall_that_began_before_it(spare_time):
    call = Call(spare_time)
    await call.hear("my key", final=True)
    paused = asyncio.create_task(call.lookahead.pause())
    await settle()
    assert not paused.done()
    await call.finish()
    await paused
