"""Seeded random SIGKILLs of a real site at its default timings: `python -m benchmarks.kills`.

Most of its time goes in waiting for a dead worker's job to be given up on. It stops at the first loss.
"""

import argparse
import itertools
import random
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path

from tests.kills import PHASES, VICTIMS, Drill, Round
from tests.stack import Stack

# Scoring the drill's clip takes about a second, and reports its progress only four times in that.
LATEST = {"upload": 1.0, "training": 0.95, "scoring": 0.7}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    chance = random.Random(options.seed)
    # Every pairing of victim and phase comes up equally often, in a random order and at a random moment.
    plan = list(itertools.islice(itertools.cycle(itertools.product(VICTIMS, PHASES)), options.kills))
    chance.shuffle(plan)

    rounds: dict[str, list[Round]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder, "data")) as stack:
        drill = Drill(stack, Path(folder))
        for number, (victim, phase) in enumerate(plan, 1):
            while not (outcome := drill.play(victim, phase, share := chance.uniform(0, LATEST[phase]))).landed:
                print(f"    the {phase} had ended before the kill; again", flush=True)
            rounds[victim].append(outcome)
            print(
                f"{number:3} {victim:6} {phase:8} at {share:4.0%}: resumed after {outcome.resumed_after:4.1f} s",
                flush=True,
            )
        print(stack.manage("verify").stdout)

    print("Killed   Times  Work resumed after: median  longest   All done after: longest")
    for victim, outcomes in sorted(rounds.items()):
        waits = [outcome.resumed_after for outcome in outcomes]
        finished = max(outcome.finished_after for outcome in outcomes)
        print(f"{victim:8} {len(waits):5} {statistics.median(waits):25.1f} s {max(waits):6.1f} s {finished:23.1f} s")
    print("Each clip finished by itself, with the scores and segments of an undisturbed run.")


if __name__ == "__main__":
    main()
