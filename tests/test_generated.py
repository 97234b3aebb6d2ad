import subprocess
import sys
from pathlib import Path

from docs.reference import generate

ROOT = Path(__file__).parents[1]


def test_the_stubs_are_those_of_the_protocol(tmp_path):
    subprocess.run(
        ["make", "-s", "stubs", f"STUBS={tmp_path}", f"BIN={Path(sys.executable).parent}"],
        cwd=ROOT,
        check=True,
    )
    fresh = {path.name: path.read_text() for path in (tmp_path / "harkback" / "v1").iterdir()}
    kept = {path.name: path.read_text() for path in (ROOT / "client" / "harkback" / "v1").glob("*_pb2*")}
    assert kept == fresh, "run `make stubs`"


def test_the_reference_pages_are_those_of_the_code():
    for name, text in generate.pages().items():
        assert (generate.FOLDER / name).read_text() == text, "run `make docs`"
