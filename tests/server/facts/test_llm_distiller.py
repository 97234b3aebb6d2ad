"""The paid service is faked at its network edge."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from harkback_server.embedded import embedded
from harkback_server.facts.llm_distiller import LlmDistiller
from harkback_server.facts.settings import DEFAULT_BANKS, DistillerSettings
from tests.server.facts.calls import day, fact_texts, say, turns_of


def facts(*texts, turns=(1,)):
    listed = [
        {"text": text, "turns": turns, "bank": "identity", "durable": False, "tags": []} for text in texts
    ]
    return json.dumps({"facts": listed})


class Endpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.requests.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        answer = self.server.answer()
        reply = {"choices": [{"message": {"content": answer}}], "usage": {"total_tokens": 100}}
        self.send_response(answer if isinstance(answer, int) else 200)
        self.send_header("content-type", "application/json")
        self.send_header("retry-after-ms", "1")
        self.end_headers()
        self.wfile.write(answer if isinstance(answer, bytes) else json.dumps(reply).encode())

    def log_message(self, *_arguments):
        pass


@pytest.fixture
def endpoint():
    with ThreadingHTTPServer(("127.0.0.1", 0), Endpoint) as server:
        server.requests = []
        server.settings = {
            "url": f"http://127.0.0.1:{server.server_port}/v1",
            "model": "small",
            "concurrency": 2,
        }
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def attempt(endpoint, answers, *lines):
    endpoint.answer = iter(answers).__next__
    return LlmDistiller(DistillerSettings(**endpoint.settings), DEFAULT_BANKS).distil(turns_of(*lines), "UTC")


def test_a_fact_gets_the_turns_that_its_words_came_from_whichever_were_cited(endpoint):
    text = "The caller's sister Nuala broke her hip on 11 March 2021."
    done = attempt(
        endpoint,
        [503, facts(text, turns=[2, 99])],
        "My sister is Nuala.",
        "agent: How is she?",
        "She broke her hip yesterday.",
    )
    assert [(draft.text, set(draft.sources)) for draft in done.drafts] == [(text, {1, 3})]
    assert done.tokens == 100
    assert endpoint.requests[-1]["response_format"]["json_schema"]["strict"]


@pytest.mark.parametrize(
    ("said", "claimed"),
    [
        ("I live in Leeds.", "The caller lives in London."),
        ("I take 50 mg of sertraline every morning.", "The caller takes 500 mg of sertraline every morning."),
        (
            "I take fifty milligrams of sertraline daily.",
            "The caller takes fifteen milligrams of sertraline daily.",
        ),
        ("I'm not allergic to peanuts.", "The caller is allergic to peanuts."),
        ("I wish I lived in Paris.", "The caller lives in Paris."),
        ("Am I allergic to peanuts?", "The caller is allergic to peanuts."),
        ("My sister is allergic to peanuts.", "The caller is allergic to peanuts."),
        ("Nuala is allergic to peanuts.", "The caller is allergic to peanuts."),
        ("agent: You sound like a nurse.", "The caller is a nurse."),
        ("I live in Leeds.", "I live in Leeds."),
    ],
)
def test_a_fact_that_the_turns_do_not_support_is_bad_output(endpoint, said, claimed):
    assert attempt(endpoint, [facts(claimed)], said, "Hello.").drafts is None


@pytest.mark.parametrize(
    "answer", ["not JSON", '{"facts": [{}]}', None, b"<html>", b"{}", b'{"choices": []}', 401]
)
def test_a_malformed_reply_is_a_failure_and_no_crash(endpoint, answer):
    assert attempt(endpoint, [answer], "I live in Leeds.").drafts is None


def test_a_request_that_is_turned_down_is_no_outage(endpoint):
    refused = attempt(endpoint, [400], "I live in Leeds.")
    assert (refused.drafts, refused.outage, refused.refusal) == (None, "", "BadRequestError")


def test_no_more_requests_are_in_flight_than_allowed(endpoint):
    pair, in_flight, seen = threading.Barrier(2, timeout=30), [], []

    def answer():
        in_flight.append(None)
        pair.wait()
        seen.append(len(in_flight))
        pair.wait()
        in_flight.pop()
        return facts()

    endpoint.answer = answer
    distiller = LlmDistiller(DistillerSettings(**endpoint.settings), DEFAULT_BANKS)
    with ThreadPoolExecutor(6) as threads:
        list(threads.map(lambda _: distiller.distil(turns_of("Hello."), "UTC"), range(6)))
    assert seen == [2] * 6


def test_an_outage_loses_nothing_and_the_work_resumes_after_a_restart(endpoint, tmp_path):
    settings = {"distiller": endpoint.settings}
    endpoint.answer = lambda: 500
    with embedded(tmp_path, facts=settings) as client:
        say(client, "ana", "call", day(2021), "I live in Leeds.")
        assert client.distill("ana").waiting_count == 1
        assert fact_texts(client, "ana") == ["The caller lives in Leeds."]
        assert any("distiller" in problem for problem in client.status().problems)

    endpoint.answer = lambda: facts("The caller is living in Leeds.")
    with embedded(tmp_path, facts=settings) as client:
        assert client.distill("ana").total_tokens == 100
        [fact] = client.list_facts("ana")
        assert fact.text == "The caller is living in Leeds."

        client.delete_fact("ana", fact.id)
        endpoint.answer = lambda: facts("The caller lives in Leeds, happily.", "The caller lives in Leeds.")
        client.distill("ana", again=True)
        assert fact_texts(client, "ana") == []

        def forget_meanwhile():
            client.forget("bo", call_id="call", whole_call=True)
            return facts("The caller lives in Cork.")

        endpoint.answer = forget_meanwhile
        say(client, "bo", "call", day(2021), "I live in Cork.")
        client.distill("bo")
        assert fact_texts(client, "bo", include_past=True) == []
