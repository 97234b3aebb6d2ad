"""Which model turns text into vectors."""

from pydantic import Field, SecretStr

from harkback_server.settings_group import SettingsGroup


class EmbeddingSettings(SettingsGroup):
    model: str = "Xenova/all-MiniLM-L6-v2"
    """A Hugging Face repository or a folder that holds `tokenizer.json` and `file`; with `url`, the
    endpoint's name for the model."""
    file: str = "onnx/model_quantized.onnx"
    """The ONNX file inside `model`. Its token vectors are averaged."""
    query_prefix: str = ""
    """Put before each query, for models that were trained with one, such as E5's `query: `."""
    passage_prefix: str = ""
    """Put before each stored passage, such as E5's `passage: `."""
    url: str = ""
    """The base URL of an OpenAI-compatible API, to use in place of a local model."""
    api_key: SecretStr = SecretStr("")
    """The key for `url`."""
    timeout: float = Field(default=10.0, gt=0)
    """Seconds to wait for `url`."""
