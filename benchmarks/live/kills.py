"""Footage, incidents and alerts under seeded SIGKILLs."""

import argparse
import random
import time
from collections import Counter
from contextlib import suppress
from itertools import pairwise

import numpy as np
import psutil

from benchmarks.live.site import LOOP_SECONDS, VICTIMS, Site, passes, site
from tests.stack import wait_until


def kills(options: argparse.Namespace) -> None:
    chance = random.Random(options.seed)
    plan = chance.choices(list(VICTIMS), weights=[6, 4, 5, 4, 1], k=options.kills)
    with site(LIVE_CLIP_SECONDS=6) as it:
        stack, (normal, cyclist) = it.stack, it.walkway((426, 240))
        camera = it.camera("Gate", normal)
        it.settle()
        log, done = "", []

        def is_recording() -> bool:
            spools = sorted(stack.data.glob("live/*/*.spool"), key=lambda path: path.name)
            return bool(spools) and int(spools[-1].stem) / 1e6 > restarted_at

        with it.server.sender("gate", cyclist) as sender:
            restarted_at = time.time()
            it.point([camera], "gate")
            for number, victim in enumerate(plan, 1):
                wait_until(lambda victim=victim: is_recording() and stack.children(VICTIMS[victim]), 120, "recording")
                time.sleep(chance.uniform(0.2, 4))
                doomed = stack.children(VICTIMS[victim])
                for process in [stack.process, *doomed] if victim == "everything" else doomed:
                    with suppress(psutil.NoSuchProcess):
                        process.kill()
                done.append((victim, time.time()))
                print(f"{number:3} {victim}", flush=True)
                restarted_at = time.time() if victim in ("scoring workers", "everything") else restarted_at
                if victim == "everything":
                    stack.process.wait()
                    log += stack.log
                    stack.start()
            wait_until(lambda: is_recording() and stack.is_healthy(), 120, "recording")
            it.point([camera], "")
        it.settle()
        for row in stack.rows("SELECT id, error FROM analysis_clip WHERE status = 'failed'"):
            assert "The worker died" in row["error"], row["error"]
            print(f"Clip {row['id']} met five kills, and is retried as a person would.")
            stack.api.post(f"clips/{row['id']}/retry/").raise_for_status()
        it.settle()
        wait_until(lambda: not stack.rows("SELECT 1 FROM analysis_delivery WHERE status = 'pending'"), what="alerts")
        print(stack.manage("verify").stdout)
        check_kills(it, camera, done, passes(sender, LOOP_SECONDS / 2))
        stack.log_path.write_text("")  # a broker's death leaves tracebacks


def check_kills(it: Site, camera: int, done: list[tuple[str, float]], middles: list[float]) -> None:
    footage = it.footage(camera)
    assert all(later[0] > earlier[1] - 0.2 for earlier, later in pairwise(footage)), "footage is stored twice"
    gaps = [(earlier[1], later[0]) for earlier, later in pairwise(footage) if later[0] - earlier[1] > 0.2]
    fatal = [at for victim, at in done if victim in ("scoring workers", "everything")]
    lost = [at - max(min(end, at) for start, end in footage if start < at) for at in fatal]
    pauses = [end - start for start, end in gaps]
    print(f"{len(done)} kills, {len(fatal)} of the recording worker, which left {len(gaps)} gaps.")
    print(f"Footage lost before a kill: at most {max(lost):.2f} s.")
    print(f"Recording resumed after: median {np.median(pauses):.1f} s, longest {max(pauses):.1f} s.")
    assert max(lost) <= 2 and len(gaps) <= len(fatal)

    def cyclists_in(start: float, end: float) -> list[float]:
        return [middle for middle in middles if start < middle + 2.5 and end > middle - 2.5]

    incidents, alerts = it.incidents(camera), it.alerts(camera)
    seen = Counter(middle for each in incidents for middle in cyclists_in(each["start"], each["end"]))
    whole = [middle for middle in middles if not any(start < middle + 2 and end > middle - 2 for start, end in gaps)]
    whole = [middle for middle in whole if footage[0][0] + 2 < middle < footage[-1][1] - 2]
    doubled, missed = sum(count > 1 for count in seen.values()), sum(middle not in seen for middle in whole)
    print(f"{len(middles)} cyclists passed, {len(whole)} recorded whole: {missed} missed, {doubled} doubled.")
    print(f"{len(incidents)} incidents, {len(alerts)} alerts.")
    told = {alert.json["data"]["incident"]["id"] for alert in alerts}
    for each in incidents:
        if each["id"] not in told:
            print(f"No alert names this one: {each}")
    assert missed == doubled == 0 and len(alerts) == len(incidents)
