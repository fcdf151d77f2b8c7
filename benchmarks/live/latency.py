"""From an incident's onset to its webhook, and whether the recording gives the same incidents afterwards."""

import argparse
import time
from contextlib import ExitStack

import numpy as np

from benchmarks.live.site import LOOP_SECONDS, passes, site
from tests import clips

ENDS = ("start", "end")
READ_AGAIN = """
from analysis.models import Clip
from analysis.queue.scheduling import enqueue
for clip in Clip.objects.filter(camera={camera}, origin="stream").order_by("recorded_at"):
    enqueue("process", camera_id=clip.camera_id, clip_id=clip.pk)
"""


def latency(options: argparse.Namespace) -> None:
    with site() as it:
        normal, cyclist = it.walkway((640, 360))
        cameras = [it.camera(f"Gate {number}", normal) for number in range(options.cameras or 2)]
        it.settle()
        # Where the incident begins when the clip follows itself, by a run that is not live.
        twice = it.stack.upload(cameras[0], clips.looped([cyclist], 2 * LOOP_SECONDS, it.folder / "twice.mp4"))
        it.settle()
        onset = it.stack.get(f"clips/{twice}/scores/")["segments"][-1]["start"] - LOOP_SECONDS
        it.stack.api.delete(f"clips/{twice}/")
        time.sleep(2)
        it.receiver.received.clear()
        with ExitStack() as sending:
            senders = {}
            for camera in cameras:  # out of step, as real cameras are
                senders[camera] = sending.enter_context(it.server.sender(str(camera), cyclist))
                it.point([camera], str(camera))
                time.sleep(LOOP_SECONDS / len(cameras))
            began = time.time()
            time.sleep(options.seconds or 40)
            ended = time.time() - 4
            it.point(cameras, "")
        it.settle()
        waits = []
        for camera in cameras:
            alerts = [each.at for each in it.alerts(camera)]
            for sent in (each for each in passes(senders[camera], onset) if began < each < ended):
                waits.append(min((at - sent for at in alerts if at > sent), default=np.inf))
        print(
            f"{len(waits)} incidents on {len(cameras)} cameras: from onset to webhook, median {np.median(waits):.2f} s,"
        )
        print(f"95th percentile {np.percentile(waits, 95):.2f} s, longest {max(waits):.2f} s")

        live, alerts = it.incidents(cameras[0]), len(it.alerts(cameras[0]))
        afterwards = it.stack.manage("shell", "-v", "0", "-c", READ_AGAIN.format(camera=cameras[0]))
        it.settle()
        again = it.incidents(cameras[0])
        assert afterwards.returncode == 0
        assert [each["kind"] for each in live] == [each["kind"] for each in again], (live, again)
        apart = max(abs(one[end] - other[end]) for one, other in zip(live, again, strict=True) for end in ENDS)
        print(f"Decoded and scored afterwards: the same {len(live)} incidents, with ends at most {apart:.2f} s apart.")
        assert alerts == len(it.alerts(cameras[0])) == len(live), (alerts, len(it.alerts(cameras[0])))
