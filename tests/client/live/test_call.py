import asyncio
import threading

import pytest

from harkback import AsyncClient, Client, LiveCall
from tests.voice import BOILER_QUESTION, KEY_QUESTION, has_early_answer, stored, transcripts_sent, until


def test_before_the_caller_speaks_the_block_is_the_brief(call):
    block = call.recall()
    assert "peanuts" in block
    assert "<memories>" not in block


def test_a_new_caller_adds_nothing_to_the_prompt(client, user):
    with LiveCall(user, client=client, deadline=30) as call:
        assert call.recall() == call.recall(KEY_QUESTION) == ""


def test_an_early_answer_for_the_same_words_needs_no_round_trip(call, monkeypatch):
    sent = transcripts_sent(monkeypatch, call)
    call.hear("where is the spare key")
    call.hear("Where is the spare key")
    until(lambda: has_early_answer(call))
    assert "flowerpot" in call.recall(KEY_QUESTION)
    assert sent == [("where is the spare key", False)]


def test_an_early_answer_for_other_words_is_not_used(call):
    call.hear("where is the spare key")
    until(lambda: has_early_answer(call))
    block = call.recall(BOILER_QUESTION)
    assert "replaced a valve" in block
    assert "flowerpot" not in block


def test_an_early_answer_is_used_once(client, call):
    call.hear(KEY_QUESTION)
    until(lambda: has_early_answer(call))
    call.recall(KEY_QUESTION)
    client.forget(call.user_id, call_id="march", whole_call=True)
    assert "flowerpot" not in call.recall(KEY_QUESTION)


def test_an_old_early_answer_is_not_used(call, monkeypatch):
    sent = transcripts_sent(monkeypatch, call)
    call.hear(KEY_QUESTION)
    until(lambda: has_early_answer(call))
    monkeypatch.setattr("harkback.live.call.EARLY_ANSWER_SECONDS", 0)
    call.recall(KEY_QUESTION)
    assert sent[-1] == (KEY_QUESTION, True)


def test_a_monologue_is_answered_by_its_end(call):
    assert "flowerpot" in call.recall("um " * 5000 + KEY_QUESTION)


def test_half_an_emoji_does_not_stop_the_agent(client, call):
    assert "flowerpot" in call.recall(f"{KEY_QUESTION} \ud83d")
    call.agent_said("Great \ud83d")
    call.close()
    assert stored(client, call) == [("Great ?", False)]


def test_hanging_up_stores_every_turn_in_order_and_ends_the_call(client, call):
    for number in range(40):
        call.user_said(f"Line {number}.")
    call.user_said("  ")
    call.agent_said("As I was", interrupted=True)
    call.close()
    assert stored(client, call) == [*((f"Line {number}.", False) for number in range(40)), ("As I was", True)]
    assert [each.ended for each in client.list_calls(call.user_id) if each.id == call.call_id] == [True]
    assert call.losses == []


def test_with_a_slow_service_the_agent_goes_on_and_its_turns_arrive_later(client, ana, line):
    with LiveCall(ana, client=line.client, deadline=30, flush_timeout=30) as call:
        brief = call.recall()
        line.stall()
        call.deadline = 0.02
        assert call.recall(KEY_QUESTION) == brief
        assert call.missed_deadlines == 1
        call.user_said(KEY_QUESTION)
        call.agent_said("I do not know.")
        line.restore()
        call.deadline = 30
        assert "flowerpot" not in call.recall(BOILER_QUESTION)  # the late answer is not taken for this one
    assert stored(client, call) == [(KEY_QUESTION, False), ("I do not know.", False)]


def test_with_the_service_down_the_agent_does_not_wait_and_memory_returns_with_it(client, ana, line):
    line.cut()
    with LiveCall(ana, client=line.client, deadline=30, flush_timeout=30) as call:
        assert call.recall() == call.recall(KEY_QUESTION) == ""
        assert call.missed_deadlines == 0
        call.user_said("Are you there?")
        line.restore()
        until(lambda: "flowerpot" in call.recall(KEY_QUESTION))
    assert stored(client, call) == [("Are you there?", False)]


def test_a_turn_whose_receipt_was_lost_does_not_come_back_after_it_is_forgotten(client, ana, line):
    with LiveCall(ana, client=line.client, deadline=30, flush_timeout=30) as call:
        call.recall()
        line.stall("responses")
        call.user_said("My PIN is 1234.", id="pin")
        call.user_said("Forget that.")
        until(lambda: len(stored(client, call)) == 2)
        client.forget(ana, call_id=call.call_id, turn_ids=["pin"])
        line.cut()
        line.restore()
    assert stored(client, call) == [("Forget that.", False)]
    assert call.losses == []


def test_turns_still_unsent_at_hang_up_are_handed_back_and_can_be_sent_again(client, user, line, caplog):
    line.stall()
    losses = []
    with LiveCall(user, client=line.client, flush_timeout=0.05, on_loss=losses.append) as call:
        call.user_said("My secret.")
    [loss] = losses
    assert "did not store 1 turn" in caplog.text
    assert "My secret" not in caplog.text
    client.remember(loss.user_id, loss.call_id, loss.turns)
    assert stored(client, call) == [("My secret.", False)]


def test_a_full_queue_reports_the_turn_that_did_not_fit_and_keeps_the_others(client, user, line):
    line.stall()
    with LiveCall(user, client=line.client, max_queued_bytes=1000, flush_timeout=30) as call:
        for text in ("first", "x" * 990, "last"):
            call.user_said(text)
        [loss] = call.losses
        line.restore()
    assert "max_queued_bytes" in loss.reason
    assert stored(client, call) == [("first", False), ("last", False)]


def test_a_refused_turn_is_reported_and_does_not_hold_up_the_next(client, call):
    call.user_said("x" * 200_001)
    call.user_said("Short.")
    call.close()
    assert ["turn_characters" in loss.reason for loss in call.losses] == [True]
    assert stored(client, call) == [("Short.", False)]


def test_a_call_that_the_service_will_never_take_says_why_and_stops_trying(client, user):
    with LiveCall(user, client=client, time_zone="Mars/Olympus", deadline=30, flush_timeout=30) as call:
        call.user_said("Hello.")
        assert call.recall(KEY_QUESTION) == ""
        until(lambda: call.losses)
    assert "time_zone" in call.losses[0].reason


def test_a_turn_after_hang_up_is_reported_even_to_a_callback_that_fails(client, user, caplog):
    with LiveCall(user, client=client, on_loss=lambda loss: 1 / 0) as call:
        pass
    call.user_said("Too late.")
    assert "did not store 1 turn" in caplog.text


def test_closing_the_client_under_a_call_reports_its_turns(user, line):
    line.stall()
    client = Client(line.address)
    with LiveCall(user, client=client, flush_timeout=30) as call:
        call.user_said("Hello.")
        client.close()
    assert [turn.text for loss in call.losses for turn in loss.turns] == ["Hello."]


def test_closed_calls_leave_no_threads(running, user, monkeypatch):
    def ours():
        return {
            each for each in threading.enumerate() if "harkback-call" in each.name or "consume" in each.name
        }

    monkeypatch.setenv("HARKBACK_SERVER", running.address)
    before = ours()
    with LiveCall(user, deadline=30) as call:
        call.recall()
        assert ours() - before
    until(lambda: ours() <= before)


async def test_waiting_for_memory_leaves_the_event_loop_free_and_can_be_cancelled(ana, line):
    line.stall()
    async with LiveCall(ana, client=line.client, deadline=30) as call:
        waiting = asyncio.create_task(call.arecall())
        await asyncio.sleep(0.01)
        assert waiting.cancel()
        line.restore()
        assert "flowerpot" in await call.arecall(KEY_QUESTION)
        assert "peanuts" in await call.arecall()


def test_mistakes_in_setting_up_raise_at_once():
    with pytest.raises(ValueError, match="user_id"):
        LiveCall("")
    with pytest.raises(TypeError, match=r"harkback\.Client"):
        LiveCall("ana", client=AsyncClient())
