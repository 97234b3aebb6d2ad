"""A transformer in an ONNX file, with its tokenizer, from Hugging Face or a folder."""

import hashlib
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from harkback_server.errors import SetupError

_TOKENIZER = "tokenizer.json"
_MAX_TOKENS = 512  # the positions that BERT-like models have


class OnnxModel:
    """Safe to share between threads. `setting` names the option to change when the model cannot be had."""

    def __init__(self, model: str, file: str, setting: str) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        try:
            self._files = [_locate(model, name) for name in (_TOKENIZER, file)]
            self.tokenizer = Tokenizer.from_file(str(self._files[0]))
            self._session = onnxruntime.InferenceSession(self._files[1], options, ["CPUExecutionProvider"])
        except Exception as error:  # the three libraries share no narrower base
            raise SetupError(
                f"cannot load the model {model!r}: {error}\n"
                f"On a machine that reaches Hugging Face, run `hf download REPOSITORY {_TOKENIZER} {file} "
                f"--local-dir FOLDER`. Copy the folder here, and set `{setting}` to its path."
            ) from error
        # Tokenizer files often pad, and cut at 128 tokens without a word.
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(_MAX_TOKENS)
        self._inputs = [given.name for given in self._session.get_inputs()]
        self._output = [self._session.get_outputs()[0].name]

    def digest(self) -> str:
        """Follows the files' content, so a model that is swapped under the same name is noticed."""
        digest = hashlib.sha256()
        for path in self._files:
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()

    def run(self, tokens: Encoding) -> NDArray[np.float32]:
        """One text a pass: a quantised model's output would otherwise depend on the rest of its batch."""
        feed = {
            "input_ids": tokens.ids,
            "attention_mask": tokens.attention_mask,
            "token_type_ids": tokens.type_ids,
        }
        outputs = self._session.run(
            self._output, {name: np.array([feed[name]], np.int64) for name in self._inputs}
        )
        return np.asarray(outputs[0][0], np.float32)


def _locate(model: str, name: str) -> Path:
    if Path(model).expanduser().is_dir():
        return Path(model).expanduser() / name
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(model, name)
    return Path(cached if isinstance(cached, str) else hf_hub_download(model, name))
