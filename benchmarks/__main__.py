"""Print the benchmarks as a Markdown table. See docs/speed.md."""

import argparse
import multiprocessing
import os
import sys

from . import book, features, grading, learners, ppo

os.environ["TQDM_DISABLE"] = "1"  # progress bars would break up the table

PARTS = {
    part.__name__: part
    for part in [
        learners.corridor,
        learners.jax,
        learners.starting,
        learners.uncompiled,
        learners.cores,
        learners.cliffs,
        learners.growth,
        features.features,
        features.checking,
        features.releasing,
        features.importing,
        ppo.ppo,
        ppo.classic_control,
        grading.grading,
        book.notebooks,
        book.make,
    ]
}


def show(name):
    for row in PARTS[name]():
        print("|", " | ".join(row), "|", flush=True)


parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
chosen = parser.parse_args().only
print("| Work | Ours | Beside | Speed-up |\n|---|---|---|---|", flush=True)
for name in chosen:
    # A process each, or one part's imports would count in the next one's memory.
    part = multiprocessing.get_context("fork").Process(target=show, args=[name])
    part.start()
    part.join()
    if part.exitcode:
        sys.exit(f"{name} failed")
