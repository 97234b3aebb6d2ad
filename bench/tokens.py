"""How real tokenizers compare with Harkback's count, on contexts of about 500 tokens.

pip install tiktoken
python bench/tokens.py FOLDER... [--locales /usr/share/locale]

Each folder holds recall sets. Text in other languages comes from the system's message catalogues.
"""

import argparse
import gettext
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import tiktoken

from harkback_server.evaluation.recall_set import find_recall_sets, read_recall_set
from harkback_server.recall.context import make_line

ENCODINGS = ("cl100k_base", "o200k_base")
LANGUAGES = "de es fi pl tr vi ru uk el he ar hi bn ta th ka ja zh_CN zh_TW ko"


def compare(name: str, texts: Iterable[str]) -> None:
    ratios, lines = [], []
    for text in texts:
        lines.append(make_line(0, "user", text[:400]))
        if (counted := sum(line.tokens for line in lines)) > 450:
            context = "\n".join(line.shown for line in lines)
            real = [len(tiktoken.get_encoding(each).encode_ordinary(context)) for each in ENCODINGS]
            ratios.append(np.array(real) / counted)
            lines = []
    if ratios:
        columns = zip(ENCODINGS, np.mean(ratios, axis=0), np.max(ratios, axis=0), strict=True)
        print(f"{name:12}", *(f"{each} mean {mean:.2f} most {most:.2f}  " for each, mean, most in columns))


def messages(locales: Path, language: str) -> list[str]:
    found: list[str] = []
    for domain in ("glib20", "gtk20", "Linux-PAM", "apt"):
        catalogue = getattr(gettext.translation(domain, locales, [language], fallback=True), "_catalog", {})
        found += (text for key, text in catalogue.items() if key and len(text) > 25 and "%" not in text)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--locales", type=Path, default=Path("/usr/share/locale"))
    arguments = parser.parse_args()
    print("Real tokens for each one counted; above 1 is an undercount.")
    for folder in arguments.folders:
        recall_sets = map(read_recall_set, find_recall_sets([folder])[:10])
        compare(
            folder.name, (turn.text for each in recall_sets for call in each.calls for turn in call.turns)
        )
    for language in LANGUAGES.split():
        compare(language, messages(arguments.locales, language))


if __name__ == "__main__":
    main()
