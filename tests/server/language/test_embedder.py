import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from huggingface_hub import try_to_load_from_cache

from harkback_server.errors import SetupError, UnavailableError
from harkback_server.language.embedder import load_embedder
from harkback_server.language.settings import EmbeddingSettings

DEFAULT = EmbeddingSettings()


@pytest.fixture
def folder(tmp_path):
    """The default model, as an operator would supply it."""
    load_embedder(DEFAULT)
    (tmp_path / "onnx").mkdir()
    for name in ("tokenizer.json", DEFAULT.file):
        (tmp_path / name).write_bytes(Path(try_to_load_from_cache(DEFAULT.model, name)).read_bytes())
    return tmp_path


@pytest.fixture
def endpoint():
    """Stands in for a paid API. A text's vector is its length and its number of spaces."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
            server.keys.add(self.headers["Authorization"])
            data = [{"index": at, "embedding": [len(text), text.count(" ")]} for at, text in enumerate(texts)]
            self.send_response(server.status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(server.body or json.dumps({"data": data[::-1], "error": texts}).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.status, server.keys, server.body = 200, set(), b""
        server.settings = EmbeddingSettings(url=f"http://127.0.0.1:{server.server_port}/v1", model="m")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_a_model_has_one_fingerprint_wherever_it_comes_from(folder):
    assert (
        load_embedder(EmbeddingSettings(model=str(folder))).fingerprint == load_embedder(DEFAULT).fingerprint
    )


def test_a_changed_file_changes_the_fingerprint(folder):
    tokenizer = folder / "tokenizer.json"
    tokenizer.write_text(
        tokenizer.read_text("utf-8").replace('"lowercase": true', '"lowercase": false'), "utf-8"
    )
    assert (
        load_embedder(EmbeddingSettings(model=str(folder))).fingerprint != load_embedder(DEFAULT).fingerprint
    )


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(b"half a download")])
@pytest.mark.parametrize("name", ["tokenizer.json", DEFAULT.file])
def test_a_model_that_cannot_be_loaded_says_how_to_supply_it(folder, name, damage):
    damage(folder / name)
    with pytest.raises(SetupError, match=r"hf download .* set `embedding\.model`"):
        load_embedder(EmbeddingSettings(model=str(folder)))


def test_words_past_the_tokenizers_own_cut_still_count():
    embedder, opening = load_embedder(DEFAULT), "one two " * 70
    assert (
        embedder.embed_query(opening + "volcano lava") @ embedder.embed_query(opening + "violin bow") < 0.99
    )


def test_an_endpoints_vectors_keep_the_order_of_the_texts(endpoint):
    vectors = load_embedder(endpoint.settings).embed_passages(["abc", "a b c"] * 100)
    assert (vectors[:, 1] > 0).tolist() == [False, True] * 100


def test_the_key_for_openai_is_not_sent_to_another_endpoint(endpoint, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "private")
    load_embedder(endpoint.settings)
    assert endpoint.keys == {"Bearer none"}


def test_an_endpoint_that_refuses_at_the_start_names_the_settings(endpoint):
    endpoint.status = 401
    with pytest.raises(SetupError, match=r"embedding\.api_key"):
        load_embedder(endpoint.settings)


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (400, b""),
        (200, b"<html>"),
        (200, b'{"data": []}'),
        (200, b'{"data": [{"index": 0, "embedding": [1, 2, 3]}]}'),
        (200, b'{"data": [{"index": 0, "embedding": [1, NaN]}]}'),
    ],
)
def test_a_bad_reply_is_an_outage_and_quotes_no_text(endpoint, status, body):
    embedder = load_embedder(endpoint.settings)
    endpoint.status, endpoint.body = status, body
    with pytest.raises(UnavailableError) as raised:
        embedder.embed_query("my diagnosis")
    assert "diagnosis" not in str(raised.value)
