"""`harkback models`."""

import shutil
import subprocess
import sys
import sysconfig
import tempfile
from importlib import invalidate_caches
from importlib.util import find_spec
from pathlib import Path

from harkback_server.cli.options import ConfigOption, SetOption, read_settings
from harkback_server.cli.output import show, warn

_SPACY_MODEL = "en_core_web_sm"


def models(config: ConfigOption = None, assignments: SetOption = None) -> None:
    """Fetch the models now, so that the service never needs the network."""
    from harkback_server.language.embedder import load_embedder

    embedding = read_settings(config, assignments).embedding
    load_embedder(embedding)
    show(f"{embedding.model} is ready.")
    for install in (_from_conda_forge, _from_spacy):
        if not find_spec(_SPACY_MODEL):
            install()
            invalidate_caches()
    if find_spec(_SPACY_MODEL):
        show(f"{_SPACY_MODEL} is ready.")
    else:
        warn(
            f"{_SPACY_MODEL} could not be fetched, so entities are found by rules alone. "
            f"To add it later, run `python -m spacy download {_SPACY_MODEL}` or install its wheel; "
            "the next start links everything again."
        )


def _from_conda_forge() -> None:
    if micromamba := shutil.which("micromamba"):
        with tempfile.TemporaryDirectory() as folder:
            prefix = Path(folder, "model")
            options = [
                "--quiet",
                "--yes",
                "--no-deps",
                "--override-channels",
                "-c",
                "conda-forge",
                "-p",
                str(prefix),
            ]
            subprocess.run(
                [micromamba, "create", *options, f"spacy-model-{_SPACY_MODEL}=3.8"], capture_output=True
            )
            for record in prefix.rglob(f"{_SPACY_MODEL}-*.dist-info"):
                for part in (record, record.with_name(_SPACY_MODEL)):
                    shutil.copytree(part, Path(sysconfig.get_path("purelib"), part.name), dirs_exist_ok=True)


def _from_spacy() -> None:
    subprocess.run([sys.executable, "-m", "spacy", "download", _SPACY_MODEL], capture_output=True)
