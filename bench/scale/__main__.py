"""python -m bench.scale DATA [--only MEASURE...] [--most TURNS]"""

import argparse

from bench.measuring import print_table
from bench.scale import busy, exactness, live_calls, sizes, writes
from bench.stores.shelf import Shelf, add_arguments

MEASURES = {
    "flatness": sizes.flatness,
    "cold": sizes.cold,
    "start": sizes.start,
    "users": sizes.many_users,
    "command": sizes.command_line,
    "exactness": exactness.against_scoring_every_turn,
    "remember": writes.remember,
    "calls": live_calls.during_an_import,
    "purge": busy.during_a_purge,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--only", nargs="+", choices=MEASURES, default=list(MEASURES))
    parser.add_argument("--most", type=int, default=100_000, help="turns in the largest store")
    options = parser.parse_args()
    shelf = Shelf(options.data, options.cache)
    print_table(
        ["Measure", "Result"], (row for name in options.only for row in MEASURES[name](shelf, options.most))
    )
