"""More examples from the same recall sets, of the kinds that they lack and that live calls are full of."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import msgspec
import numpy as np

from harkback_server.evaluation.recall_set import RecallSet, SetQuestion
from harkback_server.history.history import History
from harkback_server.language.analysis import analyse
from harkback_server.language.embedder import Embedder
from harkback_server.language.lexicon import load_lexicon
from harkback_server.language.terms import term_ids, terms
from harkback_server.tuning.examples import Analysed, Example, Origin, build_history, make_example
from harkback_server.turns import DAY, Role, Turn

_THING = re.compile(r"\b(?:my|our) ([a-z]{3,})\b", re.IGNORECASE)
_ASKING = (
    "{}",
    "my {}",
    "Tell me about my {}.",
    "what about the {}",
    "What did I say about my {}?",
    "How is my {}?",
)
_MOST_MENTIONS = 5
_LEAST_RARITY = 0.25


class Variations:
    def __init__(
        self, recall_set: RecallSet, analysed: Sequence[Analysed], embedder: Embedder, seed: int
    ) -> None:
        self._recall_set, self._analysed, self._embedder = recall_set, analysed, embedder
        self._random = np.random.default_rng(seed)

    def cut_down(self, labels: SetQuestion) -> Iterator[Example]:
        """The question again, of a history without its answer, and of a new user's history with it."""
        random, analysed = self._random, self._analysed
        wanted = {*labels.evidence, *labels.stale}
        places = np.flatnonzero([turn.id in wanted for turn, _ in analysed])
        if not len(places):
            return
        calls = {analysed[place][0].call_id for place in places.tolist()}
        others = np.flatnonzero([turn.call_id not in calls for turn, _ in analysed])
        count, is_scattered = int(np.exp(random.uniform(0, 5))), random.random() < 0.5
        few = (random.permutation(others) if is_scattered else others[random.integers(len(others) + 1) :])[
            :count
        ]
        reach = 0 if is_scattered else random.integers(3)
        around = (places[:, None] + np.arange(-reach, reach + 1)).clip(0, len(analysed) - 1)
        for kept in (others if random.random() < 0.5 else np.sort(few), np.union1d(around, few[1:])):
            history = build_history([analysed[place] for place in kept.tolist()], self._embedder)
            yield from self._ask(labels, history, Origin.CUT_DOWN)

    def bare_topics(self, history: History, count: int) -> Iterator[Example]:
        """Queries such as "my dog", whose evidence is every turn that says the word."""
        things = sorted({word.lower() for turn in history.turns for word in _THING.findall(turn.text)})
        for thing in self._random.permutation(things).tolist():
            ids = term_ids(terms(thing))
            _, rows = history.passages.postings.find(ids, np.full(len(ids), _MOST_MENTIONS + 1))
            if (
                count
                and 0 < len(rows) <= _MOST_MENTIONS
                and load_lexicon().look_up(ids)[0][0] > _LEAST_RARITY
            ):
                count -= 1
                query = str(self._random.choice(_ASKING)).format(thing)
                labels = SetQuestion(query, evidence=tuple(history.turns[row].id for row in rows))
                yield from self._ask(labels, history, Origin.BARE_TOPIC)
                yield from self.cut_down(labels)

    def unrelated(self, history: History, queries: Sequence[str], count: int) -> Iterator[Example]:
        """Queries that nothing bears on, of the whole history and of a part of it."""
        for query in self._random.permutation(queries)[:count].tolist():
            asked = history
            if self._random.random() < 0.3:
                kept = self._random.permutation(len(self._analysed))[
                    : int(np.exp(self._random.uniform(0, 4)))
                ]
                asked = build_history([self._analysed[place] for place in sorted(kept)], self._embedder)
            yield from self._ask(SetQuestion(query), asked, Origin.UNRELATED)

    def planted(self, pairs: Sequence[tuple[str, str]], count: int) -> Iterator[Example]:
        """A query that shares few words with its answer, among other remarks, with the answer and without."""
        random = self._random
        for _ in range(count):
            chosen = [
                pairs[place] for place in random.permutation(len(pairs))[: int(np.exp(random.uniform(0, 3)))]
            ]
            start = int(random.integers(len(self._analysed)))
            filler = self._analysed[
                start : start + int(np.exp(random.uniform(0, 6)) * (random.random() < 0.4))
            ]
            said_at = self._analysed[start][0].said_at
            remarks = [self._plant(nth, text, said_at) for nth, (text, _) in enumerate(chosen)]
            labels = SetQuestion(chosen[0][1], evidence=tuple(turn.id for turn, _ in remarks[0]))
            for kept in (remarks, remarks[1:]):
                turns = [*filler, *(turn for place in random.permutation(len(kept)) for turn in kept[place])]
                numbered = [
                    (msgspec.structs.replace(turn, number=number), blob)
                    for number, (turn, blob) in enumerate(turns, 1)
                ]
                yield from self._ask(labels, build_history(numbered, self._embedder), Origin.PLANTED)

    def _plant(self, nth: int, text: str, said_at: int) -> list[Analysed]:
        """`text` is a remark, or the agent's question and the caller's reply with " / " between them."""
        question, _, reply = text.rpartition(" / ")
        if not nth and not question and self._random.random() < 0.25:
            reply = self._bury(reply)
        call, said_at = f"planted {nth * self._random.integers(2)}", said_at + int(self._random.integers(DAY))
        asking = Turn(call, f"asking {nth}", question, said_at, Role.AGENT) if question else None
        turn = Turn(call, f"planted {nth}", reply, said_at)
        lead = [(asking, analyse(self._embedder, asking, None))] if asking else []
        return [*lead, (turn, analyse(self._embedder, turn, asking))]

    def _bury(self, remark: str) -> str:
        """In the middle of a very long turn."""
        start = int(self._random.integers(len(self._analysed)))
        said = [turn.text for turn, _ in self._analysed[start : start + 30] if len(turn.text) < 400]
        said.insert(self._random.integers(len(said) + 1), remark)
        return "\n".join(said)

    def _ask(self, labels: SetQuestion, history: History, origin: Origin) -> Iterator[Example]:
        if example := make_example(self._recall_set, labels, history, self._embedder):
            yield replace(example, origin=origin)
