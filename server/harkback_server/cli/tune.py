"""`harkback tune`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from harkback_server.cli.options import ConfigOption, JsonOption, SetOption, read_settings
from harkback_server.cli.output import counted, show, show_table
from harkback_server.cli.progress import progress_bars
from harkback_server.errors import InvalidInputError
from harkback_server.turns import DAY


def tune(
    paths: Annotated[list[Path], typer.Argument(help="Recall sets, or folders of them.", show_default=False)],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the weights and settings.")] = Path(
        "tuned"
    ),
    cache: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Keep the vectors here, for a quicker second run.")
    ] = None,
    as_json: JsonOption = False,
    config: ConfigOption = None,
    assignments: SetOption = None,
) -> None:
    """Fit the ranker and the decay to your own labelled calls.

    The gain is measured on questions that the fit did not see. If there is none, the files that are written
    hold what you have now. No service is needed.
    """
    import msgspec

    from harkback_server.evaluation.recall_set import find_recall_sets, read_recall_set
    from harkback_server.language.embedder import load_embedder
    from harkback_server.recall.ranker import load_ranker
    from harkback_server.tuning import tune as tuning
    from harkback_server.tuning.cached_embedder import with_cache

    settings = read_settings(config, assignments)
    recall_sets = [read_recall_set(path) for path in find_recall_sets(paths)]
    if out.is_file():
        raise InvalidInputError(f"{out} is a file, not a folder", "--out")
    ranker, decay = load_ranker(settings.recall.ranker), settings.recall.default_decay
    embedder = load_embedder(settings.embedding)
    with progress_bars() as bars:
        tracked = bars.track(recall_sets, description="Reading")
        examples = tuning.collect_examples(tracked, with_cache(embedder, cache) if cache else embedder)
        bars.add_task("Fitting", total=None)
        tuned = tuning.tune(examples, ranker, decay)
    if tuned.helps:
        ranker, decay = tuned.ranker, tuned.decay

    out.mkdir(parents=True, exist_ok=True)
    weights, file = out.resolve() / "ranker.npz", out / "settings.toml"
    ranker.save(weights)
    chosen = {
        "ranker": str(weights),
        "decay": decay.mode.value,
        "half_life_days": decay.half_life / DAY,
        "floor": decay.floor,
    }
    lines = [f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in chosen.items()]
    file.write_text("\n".join(["[recall]", *lines, ""]), "utf-8")

    if as_json:
        scores = msgspec.to_builtins({"before": tuned.before, "after": tuned.after})
        show(json.dumps({"questions": tuned.questions, **scores, "helps": tuned.helps, "settings": chosen}))
        return
    unseen = "its user" if tuned.by_user else "it"
    show(f"{counted(tuned.questions, 'question')}, each scored by a fit that did not see {unseen}:")
    show_table(
        ["", "before", "after", "gain"],
        [
            [name, f"{before:.3f}", f"{after:.3f}", f"{after - before:+.3f}"]
            for name, before, after in (
                ("recall@10", tuned.before.recall, tuned.after.recall),
                ("reciprocal rank", tuned.before.reciprocal_rank, tuned.after.reciprocal_rank),
            )
        ],
    )
    if tuned.helps:
        show(f"\nDecay: {decay.mode.value}, half-life {decay.half_life / DAY:g} days, floor {decay.floor:g}.")
        show(f"Use it with `harkback serve --config {file}`, or copy that file's lines into your own.")
    else:
        show(f"\nTuning does not help on these questions, so {file} holds the present weights and decay.")
