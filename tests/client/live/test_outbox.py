from hypothesis import given
from hypothesis import strategies as st

from harkback.live.outbox import Outbox
from harkback.v1.core_pb2 import Turn


@given(st.lists(st.sampled_from(["add", "add", "send", "send", "acknowledge", "break"]), max_size=80))
def test_every_accepted_turn_comes_out_once_and_in_order_whatever_the_line_does(steps):
    outbox, accepted, out, in_flight = Outbox(max_bytes=30), [], [], []
    for number, step in enumerate(steps):
        if step == "add" and outbox.add(turn := Turn(id=str(number))):
            accepted.append(turn)
        elif step == "send" and (sent := outbox.next_to_send()):
            in_flight.append(sent.turn)
        elif step == "acknowledge" and in_flight:
            out.append(outbox.acknowledge())
            assert out[-1] == in_flight.pop(0)
        elif step == "break":
            outbox.rewind()
            in_flight.clear()
        assert sum(turn.ByteSize() for turn in accepted[len(out) :]) <= 30
    assert [*out, *outbox.drain()] == accepted
