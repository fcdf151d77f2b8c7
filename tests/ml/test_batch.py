import os
import signal

from ml.batch.parallel import run_batch
from ml.runtime.errors import VideoError


def halve(number, progress):
    progress("Halving", 0.5)
    if number == 13:
        os.kill(os.getpid(), signal.SIGKILL)
    if number % 2:
        raise VideoError("It is odd.")
    return number // 2, os.getpid()


def test_a_failure_or_a_crash_stops_no_other_job():
    shares = []
    outcomes = dict(run_batch(halve, [2, 13, 3, 4, 6], [1, 9, 1, 1, 1], shares.append, processes=2))
    assert [outcomes[number][0] for number in (2, 4, 6)] == [1, 2, 3]
    assert outcomes[2][1] != os.getpid()
    assert str(outcomes[3]) == "It is odd."
    assert "crashed" in str(outcomes[13])
    assert shares[-1] > 0.999
