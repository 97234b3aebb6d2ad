"""Links one user's turns, in order."""

import re
import zlib
from collections import OrderedDict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from msgspec.structs import replace

from harkback_graph.entities import Form, LinkedTurn, Mention, Relation
from harkback_graph.linking.catalogue import Catalogue
from harkback_graph.linking.profiles import Profiles
from harkback_graph.linking.scene import RECENT_TURNS, Scene
from harkback_graph.linking.spotting import spot_known
from harkback_graph.linking.turn import AGENT_VOICE, CALLER_VOICE, TurnLinks, context_of
from harkback_graph.mentions.markup import Markup
from harkback_graph.mentions.parsed import ParsedTurn
from harkback_graph.text.words import key_of

# A label such as "Speaker 1" names nobody from one call to the next.
_UNNAMED_SPEAKER = re.compile(
    r"(user|caller|customer|human|agent|assistant|bot|ai|speaker|spk|channel)? ?(\d*|\w)"
)
_OPEN_CALLS = 16


@dataclass(frozen=True, slots=True)
class Utterance:
    number: int  # rises from turn to turn
    text: str
    call_id: str = ""  # empty: it has no neighbours
    speaker: str = ""
    by_agent: bool = False


class LinkStore(Protocol):
    """The turns linked so far. A merge or a split rewrites some of them."""

    def read(self, numbers: Sequence[int]) -> Iterable[LinkedTurn]: ...

    def write(self, turn: LinkedTurn) -> None: ...


class LinksInMemory:
    def __init__(self) -> None:
        self.turns: dict[int, LinkedTurn] = {}

    def read(self, numbers: Sequence[int]) -> list[LinkedTurn]:
        return [self.turns[number] for number in numbers if number in self.turns]

    def write(self, turn: LinkedTurn) -> None:
        self.turns[turn.number] = turn


class Linker:
    """Without a store, what has been linked is final: two entities that prove to be one stay two."""

    def __init__(self, store: LinkStore | None = None, catalogue: Catalogue | None = None) -> None:
        self.store = store
        self.profiles = Profiles(keep_turns=store is not None)
        self._catalogue = catalogue
        self._calls: OrderedDict[int, deque[LinkedTurn]] = OrderedDict()
        self._voices = (CALLER_VOICE, AGENT_VOICE)  # the last two who spoke, the latest first

    def restore(self, turn: LinkedTurn) -> None:
        """Learn from a turn that was linked before."""
        for mention in turn.mentions:
            self.profiles.learn(turn.number, mention)
        self._learn_labels(turn)
        self._finish(turn)

    def link(self, utterance: Utterance, parsed: ParsedTurn, before: LinkedTurn | None = None) -> LinkedTurn:
        """`before` is how the turn was linked last time; its entity ids are kept where they can be."""
        markup = Markup(utterance.text)
        for span in parsed.spans:
            markup.add(span)
        if self._catalogue:
            self._catalogue.introduce(markup, self.profiles)
        spot_known(markup, self.profiles)
        call = zlib.crc32(utterance.call_id.encode(errors="replace"))
        voice = key_of(utterance.speaker)
        if _UNNAMED_SPEAKER.fullmatch(voice):
            voice = AGENT_VOICE if utterance.by_agent else CALLER_VOICE
        listener = self._voices[self._voices[0] == voice]
        scene = Scene(
            self.profiles, self._calls.get(call, deque()), context_of(markup.spans()), markup.cased, []
        )
        links = TurnLinks(utterance.number, markup, scene, voice, listener, before)
        turn = LinkedTurn(utterance.number, *links.resolve(parsed.relations), call=call, voice=voice)
        self._finish(turn)
        if self.store:
            self.store.write(turn)
            for one, other in links.merges:
                if one in self.profiles.by_id and other in self.profiles.by_id:
                    self.merge(min(one, other), max(one, other))
        return turn

    def merge(self, kept: int, absorbed: int) -> None:
        assert self.store
        # Both are learnt again in turn order, as `restore` would, and so is whoever is described by them.
        for turn in self.store.read(sorted({*self.profiles.drop(absorbed), *self.profiles.drop(kept)})):
            moved = {mention.end for mention in turn.mentions if mention.entity == absorbed}
            merged = move_mentions(turn, absorbed, kept, moved)
            theirs = {each.end for each in merged.mentions if each.entity == kept or each.owner == f"#{kept}"}
            self._rewrite(merged, theirs)

    def split(self, entity: int, new: int, ends_by_turn: dict[int, set[int]]) -> None:
        """Give some of an entity's mentions to a new one."""
        assert self.store
        for turn in self.store.read(self.profiles.drop(entity)):
            ends = {mention.end for mention in turn.mentions if mention.entity == entity}
            self._rewrite(move_mentions(turn, entity, new, ends & ends_by_turn.get(turn.number, set())), ends)

    def label(self, turn: LinkedTurn) -> None:
        """Keep a turn that has been given a label."""
        self._rewrite(turn, set())

    def _learn_labels(self, turn: LinkedTurn) -> None:
        for label in turn.labels:
            self.profiles.learn_name(label.entity, label.text)

    def _rewrite(self, turn: LinkedTurn, ends: set[int]) -> None:
        assert self.store
        self.store.write(turn)
        mentions = [mention for mention in turn.mentions if mention.end in ends]
        for mention in mentions:
            self.profiles.learn(turn.number, mention)
        self._learn_labels(turn)
        self.profiles.learn_context(mentions, context_of(turn.mentions))
        for position, recent in enumerate(list(self._calls.get(turn.call, ()))):
            if recent.number == turn.number:
                self._calls[turn.call][position] = turn

    def _finish(self, turn: LinkedTurn) -> None:
        self.profiles.learn_context(turn.mentions, context_of(turn.mentions))
        if turn.voice != self._voices[0]:
            self._voices = (turn.voice, self._voices[0])
        if turn.call:
            self._calls.setdefault(turn.call, deque(maxlen=RECENT_TURNS)).append(turn)
            self._calls.move_to_end(turn.call)
            if len(self._calls) > _OPEN_CALLS:
                self._calls.popitem(last=False)


def move_mentions(turn: LinkedTurn, old: int, new: int, ends: set[int]) -> LinkedTurn:
    """The turn with the mentions at `ends` given to `new`. Its relations follow, if none is left behind."""
    mentions = tuple(
        replace(mention, entity=new) if mention.end in ends else mention for mention in turn.mentions
    )
    if not ends or any(mention.entity == old and mention.form != Form.PRONOUN for mention in mentions):
        return replace(turn, mentions=mentions)

    def moved(entity: int) -> int:
        return new if entity == old else entity

    def reowned(mention: Mention) -> Mention:
        owner = f"#{new}" if mention.owner == f"#{old}" else mention.owner
        return replace(mention, entity=moved(mention.entity), owner=owner)

    relations = (Relation(moved(one.subject), one.predicate, moved(one.object)) for one in turn.relations)
    return replace(
        turn,
        mentions=tuple(map(reowned, mentions)),
        relations=tuple(dict.fromkeys(one for one in relations if one.subject != one.object)),
        labels=tuple(replace(label, entity=moved(label.entity)) for label in turn.labels),
    )
