"""Two calls, with the service in this process. It needs no key: python examples/live_call.py"""

import tempfile

from harkback import LiveCall
from harkback_server.embedded import embedded


def main() -> None:
    with tempfile.TemporaryDirectory() as data, embedded(data) as client:
        with LiveCall("ana", client=client, time_zone="Europe/Dublin") as call:
            call.user_said("I'm allergic to peanuts, by the way.")
            call.agent_said("Thanks, I'll bear that in mind.")
            call.user_said("And the spare key is under the blue flowerpot.")
        client.flush("ana")  # only so that the second call can follow at once

        with LiveCall("ana", client=client, deadline=5) as call:
            for interim in ("where", "where did I leave", "where did I leave the spare key"):
                call.hear(interim)
            print(call.recall("Where did I leave the spare key?"))


if __name__ == "__main__":
    main()
