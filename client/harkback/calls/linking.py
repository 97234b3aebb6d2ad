"""The calls of LinkingService. Entities are given by id, as `find_entities` and `list_mentions` return it."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from harkback.exchange import NO_DEADLINE, Exchange, Listing, many, single
from harkback.turns import TurnLike, new_id, strings, turn_message
from harkback.v1 import core_pb2, graph_pb2
from harkback.v1 import linking_pb2 as pb

_TEXTS = 64  # a message
_ENTRIES = 1_000
_BYTES = 1 << 20


class LinkingCalls:
    @single
    def merge_entities(
        self, user_id: str, *entity_ids: str, timeout: float | None = None
    ) -> Exchange[pb.MergeEntitiesResponse]:
        """Makes one entity of several. The first keeps its id."""
        request = pb.MergeEntitiesRequest(
            user_id=user_id, entity_ids=strings(entity_ids), request_id=new_id()
        )
        return Exchange(request, pb.MergeEntitiesResponse, timeout)

    @single
    def split_entity(
        self,
        user_id: str,
        entity_id: str,
        mentions: Iterable[graph_pb2.Mention | pb.MentionPlace] = (),
        *,
        text: str = "",
        timeout: float | None = None,
    ) -> Exchange[pb.SplitEntityResponse]:
        """Gives these mentions, and all that read `text`, to a new entity."""
        places = [
            pb.MentionPlace(call_id=one.call_id, turn_id=one.turn_id, start=one.start, end=one.end)
            for one in mentions
        ]
        request = pb.SplitEntityRequest(
            user_id=user_id, entity_id=entity_id, mentions=places, text=text, request_id=new_id()
        )
        return Exchange(request, pb.SplitEntityResponse, timeout)

    @single
    def rename_entity(
        self, user_id: str, entity_id: str, name: str, *, timeout: float | None = None
    ) -> Exchange[pb.RenameEntityResponse]:
        """Sets the name that an entity is shown by. The old one stays as an alias."""
        request = pb.RenameEntityRequest(user_id=user_id, entity_id=entity_id, name=name, request_id=new_id())
        return Exchange(request, pb.RenameEntityResponse, timeout)

    @single
    def add_alias(
        self, user_id: str, entity_id: str, alias: str, *, timeout: float | None = None
    ) -> Exchange[pb.AddAliasResponse]:
        """Adds a name by which the entity is found, and to which later mentions are linked."""
        request = pb.AddAliasRequest(user_id=user_id, entity_id=entity_id, alias=alias, request_id=new_id())
        return Exchange(request, pb.AddAliasResponse, timeout)

    @single
    def relink(self, user_id: str, *, timeout: float | None = None) -> Exchange[pb.RelinkResponse]:
        """Queues the user's history to be linked again. Corrections hold. `flush` waits for it."""
        return Exchange(pb.RelinkRequest(user_id=user_id), pb.RelinkResponse, timeout)

    @many
    def link_entities(
        self,
        texts: Iterable[TurnLike],
        *,
        user_id: str = "",
        catalogue: Iterable[pb.CatalogueEntry | Mapping[str, Any]] = (),
        store: bool = False,
        include_weak: bool = False,
        timeout: float = NO_DEADLINE,
    ) -> Listing[pb.LinkedText]:
        """One result for each text, in order. `texts` is read as the service keeps up, so it may be endless.

        A catalogue entry has an `id` and a `name`, and may have a `type` and `aliases`.
        """
        entries = [
            one if isinstance(one, pb.CatalogueEntry) else pb.CatalogueEntry(**one) for one in catalogue
        ]
        options = pb.LinkEntitiesRequest(user_id=user_id, store=store, include_weak=include_weak)
        requests = _requests(options, iter(entries), [texts] if isinstance(texts, str) else texts)
        return Listing(
            Exchange(requests, pb.LinkEntitiesResponse, timeout, user_id), lambda answer: answer.results
        )


def _requests(
    options: pb.LinkEntitiesRequest, entries: Iterator[pb.CatalogueEntry], texts: Iterable[TurnLike]
) -> Iterator[pb.LinkEntitiesRequest]:
    yield options
    while some := list(islice(entries, _ENTRIES)):
        yield pb.LinkEntitiesRequest(catalogue=some)
    turns: list[core_pb2.Turn] = []
    size = 0
    for text in texts:
        turns.append(core_pb2.Turn(text=text) if isinstance(text, str) else turn_message(text))
        size += turns[-1].ByteSize()
        if len(turns) == _TEXTS or size >= _BYTES:
            yield pb.LinkEntitiesRequest(turns=turns)
            turns, size = [], 0
    yield pb.LinkEntitiesRequest(turns=turns)
