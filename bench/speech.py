"""Recall on recognised speech, beside recall on the text that was spoken.

Piper speaks a caller's turns from a recall set, whisper-tiny writes them down, and `harkback eval` scores
both versions. The speech models need PyTorch, so this runs in an environment of its own:

    python -m venv /tmp/speech && /tmp/speech/bin/pip install torch transformers piper-tts scipy
    /tmp/speech/bin/python bench/speech.py SET.json --harkback .venv/bin/harkback

What was heard is kept in `--out`, so a second run goes straight to the scores.
"""

import argparse
import json
import re
import subprocess
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import numpy as np

VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
RECOGNISER = "openai/whisper-tiny"
WHISPER_RATE = 16_000
WHISPER_WINDOW = 30 * WHISPER_RATE


@cache
def load_speech() -> Callable[[str], str]:
    """A function from what is said to what is heard."""
    import torch
    from huggingface_hub import hf_hub_download
    from piper import PiperVoice, SynthesisConfig
    from scipy.signal import resample_poly
    from transformers import WhisperForConditionalGeneration, WhisperProcessor

    voice = PiperVoice.load(*(hf_hub_download("rhasspy/piper-voices", VOICE + end) for end in ("", ".json")))
    processor = WhisperProcessor.from_pretrained(RECOGNISER)
    model = WhisperForConditionalGeneration.from_pretrained(RECOGNISER).eval()
    repeatable = SynthesisConfig(noise_scale=0, noise_w_scale=0)

    def recognise(audio: np.ndarray) -> str:
        features = processor(audio, sampling_rate=WHISPER_RATE, return_tensors="pt").input_features
        with torch.inference_mode():
            tokens = model.generate(features, language="en", task="transcribe", max_new_tokens=160)
        return processor.batch_decode(tokens, skip_special_tokens=True)[0].strip()

    def hear(text: str) -> str:
        pause = np.zeros(WHISPER_RATE // 4, np.float32)
        windows = [pause]
        for sentence in voice.synthesize(text, repeatable):
            audio = resample_poly(sentence.audio_float_array, WHISPER_RATE, sentence.sample_rate)
            if len(windows[-1]) + len(audio) > WHISPER_WINDOW:
                windows.append(pause)
            windows[-1] = np.concatenate([windows[-1], audio, pause])
        return " ".join(map(recognise, windows))

    return hear


def hear_all(texts: Sequence[str], kept: Path) -> dict[str, str]:
    heard = json.loads(kept.read_text("utf-8")) if kept.exists() else {}
    for done, text in enumerate(texts, start=1):
        if text not in heard:
            heard[text] = load_speech()(text)
            kept.write_text(json.dumps(heard, indent=1), "utf-8")
            print(f"heard {done} of {len(texts)}", end="\r", flush=True)
    return heard


def word_error_rate(pairs: Sequence[tuple[str, str]]) -> float:
    """Without case and punctuation. "Two" heard as "2" counts as an error."""
    errors = total = 0
    for pair in pairs:
        said, heard = (re.findall(r"\w+", text.lower().replace("'", "")) for text in pair)
        row = list(range(len(heard) + 1))
        for word in said:
            above, row = row, [row[0] + 1]
            for place, other in enumerate(heard):
                row.append(min(above[place] + (word != other), above[place + 1] + 1, row[-1] + 1))
        errors, total = errors + row[-1], total + len(said)
    return errors / total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("recall_set", type=Path)
    parser.add_argument("--out", type=Path, default=Path("build/speech"))
    parser.add_argument("--harkback", default="harkback", help="the command that runs the evaluation")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)

    recall_set = json.loads(options.recall_set.read_text("utf-8"))
    recall_set.pop("entities", None)  # these labels quote the clean text
    spoken = [turn for call in recall_set["calls"] for turn in call["turns"] if turn["role"] == "user"]
    heard = hear_all([turn["text"] for turn in spoken], options.out / "heard.json")
    rate = word_error_rate([(turn["text"], heard[turn["text"]]) for turn in spoken])
    print(f"{len(spoken)} turns spoken, word error rate {rate:.3f}")

    def score(version: str) -> None:
        path = options.out / f"{version}.json"
        path.write_text(json.dumps(recall_set | {"user": f"{recall_set['user']}-{version}"}), "utf-8")
        print(f"\n{version} text", flush=True)
        subprocess.run([options.harkback, "eval", path], check=True)

    score("clean")
    for turn in spoken:
        turn["text"] = heard[turn["text"]] or "..."
    score("recognised")


if __name__ == "__main__":
    main()
