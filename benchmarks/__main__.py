"""Print the benchmarks as a Markdown table. See docs/speed.md."""

import argparse

from . import book, features, grading, learners, ppo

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

parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
chosen = parser.parse_args().only
print("| Work | Ours | Beside | Speed-up |\n|---|---|---|---|")
for name in chosen:
    for row in PARTS[name]():
        print("|", " | ".join(row), "|", flush=True)
