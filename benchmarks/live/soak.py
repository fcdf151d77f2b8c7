"""Memory over time."""

import argparse
import time
from itertools import pairwise

import numpy as np

from benchmarks.live.site import RATE, VICTIMS, as_a_camera_sends, site
from ml import demo


def soak(options: argparse.Namespace) -> None:
    with site() as it:
        size = (320, 180)
        normal, cyclist = it.walkway(size)
        empty = as_a_camera_sends(it.folder / "empty.mp4", [demo.backdrop(*size)] * 20 * RATE, size)
        cameras = [it.camera(f"Camera {number}", normal) for number in range(options.cameras or 4)]
        it.settle()
        with it.server.sender("all", cyclist, *[empty] * 4):
            it.point(cameras, "all")
            began, samples = time.monotonic(), []
            for minute in range(1, options.minutes + 1):
                time.sleep(max(0, began + 60 * minute - time.monotonic()))
                [holder] = it.stack.children(VICTIMS["scoring workers"])
                samples.append([sum(each.memory_full_info().pss for each in it.processes()), holder.memory_info().rss])
                whole, own = np.array(samples[-1]) / 1e6
                threads, files = holder.num_threads(), holder.num_fds()
                print(
                    f"{minute:3} min: site {whole:.0f} MB, worker {own:.0f} MB, {threads} threads, {files} files",
                    flush=True,
                )
            it.point(cameras, "")
        it.settle()
        later = np.array(samples[len(samples) // 4 :]) / 1e6
        whole, own = np.polyfit(np.arange(len(later)) / 60, later, 1)[0]
        print(f"After the first quarter, the site grows by {whole:.1f} MB an hour and the worker by {own:.1f}.")
        for camera in cameras:
            gap = max(later[0] - earlier[1] for earlier, later in pairwise(it.footage(camera)))
            print(f"{len(it.incidents(camera))} incidents, {len(it.alerts(camera))} alerts, longest gap {gap:.2f} s")
