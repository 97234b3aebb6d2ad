"""`harkback eval`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from harkback import Client
from harkback_server.cli.options import JsonOption, Where, client_command, count_option
from harkback_server.cli.output import counted, show, show_table, warn
from harkback_server.cli.progress import progress_bars, wait_until_indexed
from harkback_server.errors import InvalidInputError

if TYPE_CHECKING:
    from harkback_server.evaluation.asking import Options
    from harkback_server.evaluation.recall_set import RecallSet
    from harkback_server.evaluation.report import Report


@client_command
def eval_(
    where: Where,
    paths: Annotated[list[Path], typer.Argument(help="Recall sets, or folders of them.", show_default=False)],
    k: Annotated[int, typer.Option("--k", min=1, max=1000, help="The k of recall@k.")] = 10,
    hops: Annotated[int | None, count_option("0 turns the graph off, for comparison.")] = None,
    token_budget: Annotated[int, count_option("The budget for in-context recall.", least=1)] = 500,
    kind: Annotated[list[str] | None, typer.Option(help="Only questions of this kind.")] = None,
    skip_kind: Annotated[list[str] | None, typer.Option(help="Leave out questions of this kind.")] = None,
    misses: Annotated[bool, typer.Option("--misses", help="List the evidence that was not found.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Measure recall on labelled calls, through gRPC.

    The files of one folder are scored together. Without --server or --data, the service runs on a folder in
    your cache, so a second run does not run the models again.
    """
    import json

    import msgspec
    from platformdirs import user_cache_path

    from harkback_server.evaluation.asking import Options

    options = Options(k, hops, token_budget, kind or (), skip_kind or ())
    folders = _read_folders(paths, options)
    if not (where.server or where.data or "HARKBACK_SERVER" in os.environ):
        where = replace(where, data=user_cache_path("harkback") / "eval")
    with where.connect() as client:
        for folder, recall_sets in folders.items():
            report = _measure(client, folder.name, recall_sets, options)
            if as_json:
                fields = msgspec.to_builtins(report)
                outcomes = fields.pop("outcomes")
                show(
                    json.dumps(
                        fields | ({"misses": [each for each in outcomes if each["missed"]]} if misses else {})
                    )
                )
                continue
            _show_report(report)
            if misses:
                _show_misses(report, recall_sets)


def _read_folders(paths: Sequence[Path], options: "Options") -> dict[Path, list["RecallSet"]]:
    """Every file is read before the service starts, so that a bad one is reported at once."""
    from harkback_server.evaluation.asking import turn_texts
    from harkback_server.evaluation.recall_set import find_recall_sets, read_recall_set

    folders: dict[Path, list[RecallSet]] = {}
    for path in find_recall_sets(paths):
        recall_set = read_recall_set(path)
        turns, questions = turn_texts(recall_set), options.questions(recall_set)
        if len(turns) < sum(len(call.turns) for call in recall_set.calls):
            raise InvalidInputError(f"{path} uses a turn id twice, so evidence cannot name a turn by its id")
        if unknown := [turn for question in questions for turn in question.evidence if turn not in turns]:
            warn(f"warning: {path} has no turn {unknown[0]!r}; evidence that is not there counts as missed")
        if questions:
            folders.setdefault(path.resolve().parent, []).append(recall_set)
    if not folders:
        raise InvalidInputError(f"these files hold no questions{' of that kind' if options.kinds else ''}")
    return folders


def _measure(client: Client, name: str, recall_sets: Sequence["RecallSet"], options: "Options") -> "Report":
    from harkback_server.evaluation.asking import ask, check_links
    from harkback_server.evaluation.loading import load
    from harkback_server.evaluation.report import make_report

    with progress_bars() as bars:
        users = [
            (load(client, each), each) for each in bars.track(recall_sets, description=f"Storing {name}")
        ]
    wait_until_indexed(client, work=lambda: [client.flush(user_id) for user_id, _ in users])
    outcomes = (outcome for user_id, each in users for outcome in ask(client, user_id, each, options))
    total = sum(len(options.questions(each)) for each in recall_sets)
    with progress_bars() as bars:
        scored = list(bars.track(outcomes, total, description="Asking"))
    pairs = [check_links(client, user_id, each) for user_id, each in users if each.entities]
    return make_report(name, len(users), options.k, scored, pairs)


def _show_report(report: "Report") -> None:
    columns = {
        "questions": ("questions", "d"),
        "recall": (f"recall@{report.k}", ".3f"),
        "in_context": ("in context", ".3f"),
        "span_f1": ("span F1", ".3f"),
        "current_first": ("current first", ".3f"),
        "empty_answerable": ("wrongly empty", ".0%"),
        "empty_unanswerable": ("rightly empty", ".0%"),
        "tokens": ("tokens", ".0f"),
        "p50_ms": ("p50 ms", ".1f"),
        "p95_ms": ("p95 ms", ".1f"),
    }
    used = {field: column for field, column in columns.items() if getattr(report.all, field) is not None}
    rows: list[list[object]] = []
    for kind, scores in (*report.kinds.items(), ("all", report.all)):
        values = ((getattr(scores, field), style) for field, (_, style) in used.items())
        rows.append([kind, *("-" if value is None else format(value, style) for value, style in values)])
    show(f"{report.name}: {counted(report.users, 'user')}")
    show_table(["kind", *(title for title, _ in used.values())], rows)
    if report.linking_f1 is not None:
        show(f"linking F1: {report.linking_f1:.3f}")
    show()


def _show_misses(report: "Report", recall_sets: Sequence["RecallSet"]) -> None:
    from harkback_server.evaluation.asking import turn_texts

    texts = {each.user: turn_texts(each) for each in recall_sets}
    for outcome in report.outcomes:
        if outcome.missed and outcome.span_f1 is None:
            show(f"{outcome.user} {outcome.id} ({outcome.kind}): {outcome.query}")
            for turn in outcome.missed:
                show(f"    {turn}: {' '.join(texts[outcome.user].get(turn, '').split())[:200]}")
    show()
