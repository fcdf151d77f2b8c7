"""Which worker takes the next live camera."""

from collections import Counter

CAMERAS_A_PROCESS = 8  # they share one copy of the models until there are more


def next_holder(workers: set[str], load: Counter[str]) -> str:
    """The host with the fewest cameras and, on it, the fullest process that has room."""
    hosts: Counter[str] = Counter()
    for worker in workers:
        hosts[host_of(worker)] += load[worker]

    def rank(worker: str) -> tuple[int, int, str]:
        return hosts[host_of(worker)], -load[worker] if load[worker] < CAMERAS_A_PROCESS else load[worker], worker

    return min(workers, key=rank)


def host_of(worker: str) -> str:
    return worker.rpartition(":")[0]
