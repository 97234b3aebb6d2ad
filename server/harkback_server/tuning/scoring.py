"""How well a ranker and a decay answer examples, before the graph and the facts have their say."""

from dataclasses import dataclass

from harkback_server.recall.decay import decay
from harkback_server.recall.hits import Ranking
from harkback_server.recall.picks import pick_hits
from harkback_server.recall.question import Decay
from harkback_server.recall.rank import rank
from harkback_server.recall.ranker import Ranker
from harkback_server.tuning.examples import Example

TOP = 10


@dataclass(frozen=True, slots=True)
class Score:
    recall: float  # the share of the evidence in the top ten
    reciprocal_rank: float  # of the first piece of evidence


def rank_example(example: Example, ranker: Ranker) -> list[Ranking]:
    history, question = example.history, example.question
    return [
        Ranking(topic, *rank(history, question, candidates, ranker)) for topic, candidates in example.fields
    ]


def score(example: Example, rankings: list[Ranking], rule: Decay) -> Score:
    """For an example that has evidence."""
    history, now = example.history, example.question.now
    aged = [
        Ranking(each.topic, decay(history, each.topic, each.hits, now, rule), each.confidence)
        for each in rankings
    ]
    rows = [pick.hit.row for pick in pick_hits(history, aged, TOP, 0)][:TOP]
    places = [place for place, row in enumerate(rows, 1) if row in example.evidence]
    return Score(len(places) / len(example.evidence), 1 / places[0] if places else 0.0)
