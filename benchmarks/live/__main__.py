"""Live cameras on a real site, against MediaMTX on loopback.

python -m benchmarks.live latency                   from an incident's onset to its webhook, and the same afterwards
python -m benchmarks.live cost [--set SET]          CPU time beside only receiving and decoding
python -m benchmarks.live memory [--set SET]        four cameras, an upload and a search at once
python -m benchmarks.live soak [--minutes 60]       memory over time
python -m benchmarks.live kills [--kills 200]       footage, incidents and alerts under seeded SIGKILLs
"""

import argparse
from pathlib import Path

from benchmarks.live.cost import cost, decode, memory
from benchmarks.live.kills import kills
from benchmarks.live.latency import latency
from benchmarks.live.soak import soak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parts = {part.__name__: part for part in (latency, cost, memory, soak, kills, decode)}
    parser.add_argument("part", choices=parts)
    parser.add_argument("--cameras", type=int)
    parser.add_argument("--seconds", type=float, help="to measure for")
    parser.add_argument("--minutes", type=int, default=60)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--set", type=Path, help="a labelled set whose normal footage is played, at 720p")
    parser.add_argument("--clips", type=Path, nargs=2, help="or a clip to learn from and one to play, as they are")
    parser.add_argument("--url", help=argparse.SUPPRESS)
    options = parser.parse_args()
    parts[options.part](options)


if __name__ == "__main__":
    main()
