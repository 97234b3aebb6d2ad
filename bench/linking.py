"""The quality of mentions and links, with default settings.

python bench/linking.py DATA [--misses]

DATA holds recall/voice/ and conel2/. The linker runs in this process, as the link stage runs it.
"""

import argparse
import json
from collections import Counter
from itertools import combinations
from pathlib import Path

from harkback_graph.entities import LISTED_CONFIDENCE
from harkback_graph.linking.linker import Linker, LinksInMemory
from harkback_graph.mentions.parsed import unpack_parse
from harkback_server.entities.parsing import parse_turns
from harkback_server.entities.settings import EntitySettings
from harkback_server.entities.stage import utterance_of
from harkback_server.turns import Role, Turn


def link(rows: list[tuple[str, bool, str]]) -> list[list]:
    """The listed mentions of each (call, by the user, text)."""
    turns = [
        Turn(call, "", text, 0, Role.USER if by_user else Role.AGENT, number=number)
        for number, (call, by_user, text) in enumerate(rows, start=1)
    ]
    links = LinksInMemory()
    linker = Linker(links)
    for turn, parse in zip(turns, parse_turns(EntitySettings(), turns), strict=True):
        linker.link(utterance_of(turn), unpack_parse(parse))
    return [
        [one for one in turn.mentions if one.confidence >= LISTED_CONFIDENCE] for turn in links.turns.values()
    ]


def report(name: str, right: int, found: int, labelled: int) -> None:
    precision, recall = right / max(found, 1), right / max(labelled, 1)
    f1 = 2 * right / max(found + labelled, 1)
    print(f"{name:34} F1 {f1:.3f}  precision {precision:.3f}  recall {recall:.3f}")


def entity_at(mentions: list, start: int, end: int) -> int | None:
    """That of the mention which overlaps the span most."""
    best = max(mentions, key=lambda one: min(one.end, end) - max(one.start, start), default=None)
    return best.entity if best and best.start < end and start < best.end else None


def score_caller(path: Path, show_misses: bool) -> None:
    caller = json.loads(path.read_bytes())
    turns = [(call["id"], turn) for call in caller["calls"] for turn in call["turns"]]
    found = link([(call, turn["role"] == "user", turn["text"]) for call, turn in turns])
    by_id = {turn["id"]: (turn["text"], mentions) for (_, turn), mentions in zip(turns, found, strict=True)}
    rows = []
    for entity in caller["entities"]:
        for mention in entity["mentions"]:
            text, mentions = by_id[mention["turn"]]
            start = text.index(mention["text"])
            rows.append((entity["name"], entity_at(mentions, start, start + len(mention["text"])), mention))
    pairs = [(a[0] == b[0], a[1] is not None and a[1] == b[1]) for a, b in combinations(rows, 2)]
    report(
        f"linking, {caller['user']}", sum(map(all, pairs)), sum(p[1] for p in pairs), sum(p[0] for p in pairs)
    )
    for name, ours, mention in rows if show_misses else ():
        usual = Counter(row[1] for row in rows if row[0] == name and row[1]).most_common(1)
        owner = Counter(row[0] for row in rows if row[1] == ours).most_common(1)[0][0]
        if ours is None or ours != usual[0][0] or owner != name:
            verdict = "not found" if ours is None else f"joined to {owner}" if owner != name else "apart"
            print(f"    {name}: {mention['text']!r} in {mention['turn']} {verdict}")


def score_conel(path: Path) -> None:
    found, labelled, found_links, labelled_links = set(), set(), set(), set()
    for index, dialogue in enumerate(json.loads(path.read_bytes())):
        turns = dialogue["turns"]
        linked = link([("call", turn["speaker"] == "USER", turn["utterance"]) for turn in turns])
        everything = [mention for mentions in linked for mention in mentions]
        for place, (turn, mentions) in enumerate(zip(turns, linked, strict=True)):
            if turn["speaker"] != "USER":
                continue
            labelled |= {(index, place, one["mention"]) for one in turn["el_annotations"]}
            found |= {(index, place, one.text) for one in mentions}
            labelled_links |= {
                (index, place, one["personal_entity_mention"], one["explicit_entity_mention"])
                for one in turn["personal_entity_annotations"]
            }
            found_links |= {
                (index, place, one.text, other.text)
                for one in mentions
                for other in everything
                if is_personal(one.text) and other.entity == one.entity and other.form <= 1
            }
    found, labelled = ({row for row in rows if not is_personal(row[2])} for rows in (found, labelled))
    report(f"mentions, {path.stem}", len(found & labelled), len(found), len(labelled))
    report(
        f"personal links, {path.stem}",
        len(found_links & labelled_links),
        len(found_links),
        len(labelled_links),
    )


def is_personal(text: str) -> bool:
    return text.lower().startswith(("my ", "our "))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "--misses", action="store_true", help="list the labelled mentions that were mislinked"
    )
    arguments = parser.parse_args()
    for file in sorted((arguments.data / "recall/voice").glob("*.json")):
        score_caller(file, arguments.misses)
    score_conel(arguments.data / "conel2/ConEL22_EL_Val.json")
