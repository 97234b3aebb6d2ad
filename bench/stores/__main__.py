"""Builds stores ahead of the benchmarks that need them.

python -m bench.stores DATA --turns 1000000 [--users 10000]
"""

import argparse

from bench.stores.shelf import Shelf, add_arguments

parser = argparse.ArgumentParser(description=__doc__)
add_arguments(parser)
parser.add_argument("--turns", type=int, nargs="+", required=True, help="in all, for each store")
parser.add_argument("--users", type=int, default=1)
options = parser.parse_args()
shelf = Shelf(options.data, options.cache)
for turns in options.turns:
    folder = shelf.store(turns, options.users)
    print(folder, "seconds:", folder.with_suffix(".json").read_text(), flush=True)
