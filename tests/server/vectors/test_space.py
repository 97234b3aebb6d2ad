import shutil
import time
from contextlib import suppress

import pytest
from huggingface_hub import hf_hub_download

from harkback import HarkbackError, Turn
from harkback_server.embedded import EmbeddedClient, RunningService, embedded
from harkback_server.errors import SetupError
from harkback_server.language.embedder import load_embedder
from harkback_server.language.settings import EmbeddingSettings
from harkback_server.settings import load_settings
from tests.cluster import free_port

DEFAULT = EmbeddingSettings()
STORY = [
    Turn("I am learning to play the cello.", id="cello"),
    Turn("The boiler was serviced on Monday.", id="boiler"),
    Turn("My greyhound hates thunderstorms.", id="dog"),
]


def tell(client):
    for turn in STORY:
        client.remember("ann", turn.id, turn)


def best(client):
    """No word of the question is in the answer, so only vectors can find it."""
    return client.recall("ann", "musical instrument", min_confidence=0).memories[0].sources[0].turn_id


def copy_model(folder, file):
    for source, name in ((file, DEFAULT.file), ("tokenizer.json", "tokenizer.json")):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(hf_hub_download(DEFAULT.model, source), folder / name)
    return {"model": str(folder)}


def test_the_old_model_answers_until_the_new_index_is_whole(tmp_path):
    with embedded(tmp_path) as client:
        tell(client)
        client.flush()
        old_index = set((tmp_path / "vectors").iterdir())
    with embedded(tmp_path, embedding={"file": "onnx/model.onnx"}) as client:
        spaces = client.running.service.spaces
        assert (spaces.active.settings.file, spaces.next.settings.file) == (DEFAULT.file, "onnx/model.onnx")
        assert best(client) == "cello"
        client.flush()
        assert (spaces.active.settings.file, spaces.next) == ("onnx/model.onnx", None)
        assert best(client) == "cello"
        assert not old_index & set((tmp_path / "vectors").iterdir())
        client.remember("ann", "later", "We moved to Cork.")
        client.flush()
        assert "Cork" in client.brief("ann").text


def test_a_model_of_the_same_width_is_never_used_on_the_old_index(tmp_path):
    data, first = tmp_path / "data", copy_model(tmp_path / "first", DEFAULT.file)
    with embedded(data, embedding=first) as client:
        tell(client)
        client.flush()
    shutil.rmtree(tmp_path / "first")
    load_embedder.cache_clear()
    second = copy_model(tmp_path / "first", "onnx/model.onnx")
    with pytest.raises(SetupError, match="harkback reindex"):
        embedded(data, embedding=second)
    settings = load_settings(flags={"data": data, "embedding": second})
    with EmbeddedClient(RunningService(settings, abandon_old_model=True)) as client:
        client.flush()
        assert best(client) == "cello"


def test_the_qdrant_client_adapter_gives_the_same_answers(tmp_path):
    with embedded(tmp_path) as client:
        tell(client)
        client.flush()
        expected = client.recall("ann", "musical instrument", min_confidence=0).context
    with embedded(tmp_path, vectors={"url": ":memory:"}) as client:
        client.flush()
        assert client.recall("ann", "musical instrument", min_confidence=0).context == expected
        assert not client.status().problems


def test_with_qdrant_down_the_status_says_so_and_recall_goes_on(tmp_path):
    with embedded(tmp_path, vectors={"url": f"http://127.0.0.1:{free_port()}"}) as client:
        tell(client)
        with pytest.raises(HarkbackError, match="Qdrant"):
            client.flush()
        assert best(client) == "cello"
        assert "Qdrant" in " ".join(client.status().problems)


def recovers(client):
    assert best(client) == "cello"
    client.remember("ann", "later", Turn("I have taken up pottery.", id="pots"))
    for _ in range(100):
        with suppress(HarkbackError):
            client.flush()
            if not client.status().problems:
                break
        time.sleep(0.2)
    assert not client.check(dry_run=True).findings


def test_a_killed_qdrant_process_is_replaced(tmp_path):
    with embedded(tmp_path) as client:
        tell(client)
        client.flush()
        client.running.service.spaces.active.vectors._index._process.kill()
        recovers(client)


def test_an_index_that_cannot_be_opened_is_built_again_while_recall_goes_on(tmp_path):
    with embedded(tmp_path) as client:
        tell(client)
        client.flush()
    [old] = (tmp_path / "vectors").iterdir()
    for path in old.rglob("segment.json"):
        path.write_bytes(b"?" * path.stat().st_size)
    with embedded(tmp_path) as client:
        recovers(client)
    assert not old.exists()
