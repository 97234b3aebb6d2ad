"""How Recall ranks, ages and doubts its memories."""

from pathlib import Path

from pydantic import Field

from harkback_server.recall.question import Decay, DecayMode
from harkback_server.settings_group import SettingsGroup
from harkback_server.turns import DAY

_DEFAULT = Decay()


class RecallSettings(SettingsGroup):
    decay: DecayMode = _DEFAULT.mode
    """How age counts: `bounded`, `multiply`, `blend` or `none`."""
    half_life_days: float = Field(default=_DEFAULT.half_life / DAY, ge=0.001, le=1e6)
    """The age at which recency is one half, for turns whose facts are in no bank."""
    floor: float = Field(default=_DEFAULT.floor, ge=0, le=1)
    """With `bounded`, the share of its relevance that a memory keeps at any age."""
    alpha: float = Field(default=_DEFAULT.alpha, ge=0, le=1)
    """With `blend`, the weight of relevance."""
    beta: float = Field(default=_DEFAULT.beta, ge=0, le=1)
    """With `blend`, the weight of recency."""
    min_confidence: float = Field(default=0.28, ge=0, le=1)
    """A topic with less confidence than this gets no memories, unless the request sets its own."""
    ranker: Path | None = None
    """Weights written by `harkback tune`, in place of those that come with the package."""
    rerank: bool = False
    """Whether the cross-encoder reads the top results when a request does not say."""
    rerank_model: str = ""
    """The cross-encoder: a Hugging Face repository or a folder. Empty: `Xenova/ms-marco-MiniLM-L-6-v2` if
    `rerank` is on, and otherwise none."""
    rerank_file: str = "onnx/model_quantized.onnx"
    """The ONNX file inside `rerank_model`."""
    rerank_depth: int = Field(default=20, ge=2, le=200)
    """How many of the top results the cross-encoder reads, if the deadline allows."""

    @property
    def default_decay(self) -> Decay:
        return Decay(self.decay, round(self.half_life_days * DAY), self.floor, self.alpha, self.beta)
