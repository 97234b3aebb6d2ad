"""Fits the ranker and the decay to an operator's own questions, and measures the gain on unseen ones."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from harkback_server.errors import InvalidInputError
from harkback_server.evaluation.recall_set import RecallSet
from harkback_server.language.embedder import Embedder
from harkback_server.recall.question import Decay, DecayMode
from harkback_server.recall.ranker import Ranker
from harkback_server.tuning.examples import Example, analyse_set, build_history, make_example
from harkback_server.tuning.fitting import adjust_ranker
from harkback_server.tuning.scoring import Score, rank_example, score
from harkback_server.turns import DAY

FEWEST_QUESTIONS = 10
_FOLDS = 4
_HALF_LIVES = (7 * DAY, 30 * DAY, 180 * DAY, 730 * DAY)
_FLOORS = (0.05, 0.3, 0.6, 0.9)
_WORTH_A_CHANGE = 0.005  # in the mean of the two measures


@dataclass(frozen=True, slots=True)
class Tuning:
    """The scores are on questions that the fit did not see. The ranker and the decay are fitted on all."""

    ranker: Ranker
    decay: Decay
    questions: int
    by_user: bool  # whether whole users were held out
    before: Score
    after: Score

    @property
    def helps(self) -> bool:
        return _merit(self.after) > _merit(self.before)


def collect_examples(recall_sets: Iterable[RecallSet], embedder: Embedder) -> list[Example]:
    examples = []
    for recall_set in recall_sets:
        history = build_history(analyse_set(recall_set, embedder), embedder)
        made = (make_example(recall_set, labels, history, embedder) for labels in recall_set.questions)
        examples += [example for example in made if example and example.evidence]
    return examples


def tune(examples: Sequence[Example], ranker: Ranker, rule: Decay) -> Tuning:
    if len(examples) < FEWEST_QUESTIONS:
        raise InvalidInputError(
            f"tuning needs at least {FEWEST_QUESTIONS} questions whose evidence is among the turns and that "
            f"ask about more than a time; these files have {len(examples)}"
        )
    users = {user: place for place, user in enumerate(dict.fromkeys(example.user for example in examples))}
    by_user = len(users) >= _FOLDS
    folds = [(users[example.user] if by_user else place) % _FOLDS for place, example in enumerate(examples)]
    after = []
    for held_out in range(_FOLDS):
        seen = [example for example, fold in zip(examples, folds, strict=True) if fold != held_out]
        unseen = [example for example, fold in zip(examples, folds, strict=True) if fold == held_out]
        after += _scores(unseen, *_fit(seen, ranker, rule))
    before = _scores(examples, ranker, rule)
    return Tuning(*_fit(examples, ranker, rule), len(examples), by_user, _mean(before), _mean(after))


def _fit(examples: Sequence[Example], ranker: Ranker, rule: Decay) -> tuple[Ranker, Decay]:
    ranker = adjust_ranker(ranker, [(example, 1.0) for example in examples])
    ranked = [(example, rank_example(example, ranker)) for example in examples]

    def merit(tried: Decay) -> float:
        head_start = _WORTH_A_CHANGE if tried == rule else 0
        return _merit(_mean([score(example, rankings, tried) for example, rankings in ranked])) + head_start

    others = [
        replace(rule, mode=DecayMode.BOUNDED, half_life=life, floor=floor)
        for life in _HALF_LIVES
        for floor in _FLOORS
    ]
    return ranker, max([rule, *others], key=merit)


def _scores(examples: Sequence[Example], ranker: Ranker, rule: Decay) -> list[Score]:
    return [score(example, rank_example(example, ranker), rule) for example in examples]


def _mean(scores: Sequence[Score]) -> Score:
    return Score(fmean(each.recall for each in scores), fmean(each.reciprocal_rank for each in scores))


def _merit(measured: Score) -> float:
    return (measured.recall + measured.reciprocal_rank) / 2
