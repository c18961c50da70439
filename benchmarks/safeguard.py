"""The default learner with its safeguard and without, on random tables in which a few sites differ much.

Name another learner, such as `conservative`, to try that one.
"""

import logging
import math
import random
import sys
import tempfile
from pathlib import Path

from common import ROOT

import sim

sys.path.insert(0, str(ROOT))
from tests.sim.learners.tables import uneven_table

SEEDS = range(1000, 1200)  # the safeguard's bounds were chosen on others
TOPOLOGIES = [{"kind": "nearest", "neighbours": count} for count in (1, 2, 4, 4, 8)]
TOPOLOGIES += ["complete", {"kind": "networkx", "generator": "wheel_graph"}]
RESTART = {"kind": "crash", "node": ["0", "3"], "at": 200, "until": 220, "state": "lost"}


def scenario(seed: int, folder: Path) -> dict[str, object]:
    """4 to 30 sites, of which up to 3 stand up to 100 spreads from the rest, at a scale of 1e-4 to 1e4."""
    pick = random.Random(seed).choice
    shape = pick([4, 8, 16, 16, 30]), pick([1, 2, 3]), pick([0, 3, 6, 12, 12, 100]), pick([1e-4, 1, 1e4])
    return {
        "seed": seed,
        "duration": 600,
        "data": uneven_table(folder, seed, *shape, shift=pick([0, 300])),
        "network": {"topology": pick(TOPOLOGIES), "link": {"loss": pick([0, 0, 0.3])}},
        "sensors": {"learner": sys.argv[1]} if sys.argv[1:] else {},
        "faults": pick([[], [], [RESTART]]),
        "record": {"every": 600},
    }


def share(source: dict[str, object], guarded: bool) -> float:
    """The final error, as a share of that of guessing the mean."""
    try:
        run = sim.run(source, {"sensors.learner.safeguard": guarded})
    except sim.Diverged:
        return math.inf
    return run.values["sensors.test_mse"] / run.about["sensors"]["trivial_score"]


if __name__ == "__main__":
    logging.getLogger("sim").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as folder:
        sources = [scenario(seed, Path(folder)) for seed in SEEDS]
        pairs = [(share(source, False), share(source, True)) for source in sources]
        changed = [source for source, (plain, guarded) in zip(sources, pairs, strict=True) if guarded != plain <= 1]
        later = sum(share(source | {"duration": 3000}, False) > 1 for source in changed)
    for name, shares in zip(("Without", "With"), zip(*pairs, strict=True), strict=True):
        worse = [round(value, 2) for value in shares if 1 < value < math.inf]
        print(
            f"{name}: {shares.count(math.inf)} of {len(shares)} diverge, and {len(worse)} more end worse than the mean"
        )
    print(f"  at {worse} times its error")
    print(f"Of {sum(plain <= 1 for plain, _ in pairs)} that end better without it, it changes {len(changed)}.")
    print(f"  Without it, {later} of those are worse than the mean, or have diverged, after 3,000 rounds.")
