"""Nothing is lost to a SIGKILL, a crowd or a wiped disk."""

import shutil

import psutil
import pytest

from analysis.queue.states import MAX_ATTEMPTS
from tests import clips
from tests.clips import looped
from tests.crowd import crowd
from tests.kills import Drill, twin
from tests.reuse.sitecustomize import NETWORKS
from tests.stack import Stack


@pytest.fixture(scope="module")
def drill(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recovery")
    stack = Stack(folder / "data", JOB_STALE_SECONDS=3, BROKER_VISIBILITY_TIMEOUT=1, PAUSE_INDEXING=1)
    del stack.env[NETWORKS]  # a training must last, to be killed
    with stack:
        yield Drill(stack, folder)
        assert "All whole" in stack.manage("verify").stdout


@pytest.mark.parametrize(("victim", "phase"), [("web", "upload"), ("all", "training")])
def test_an_accepted_clip_finishes_by_itself(drill, victim, phase):
    assert drill.play(victim, phase, share=0.1).landed


def test_a_worker_whose_job_ended_while_the_broker_was_down_takes_the_next(drill):
    stack, paths = drill.stack, [twin(drill.footage, drill.folder / f"{name}.mp4") for name in ("during", "after")]
    supervisor = psutil.Process(stack.process.pid)
    during = stack.upload(drill.camera, paths[0])
    drill.running("process", during)
    supervisor.suspend()  # So that the broker stays down.
    try:
        drill.kill("broker")
        stack.finished_clip(during)
        after = stack.upload(drill.camera, paths[1])
    finally:
        supervisor.resume()
    drill.wait_until_idle()
    for clip, path in zip((during, after), paths, strict=True):
        drill.assert_whole(clip, path)


def test_a_clip_that_kills_its_worker_fails_with_a_reason_and_blocks_nothing(drill):
    stack = drill.stack
    deadly = stack.upload(drill.camera, looped([drill.short], 200, drill.folder / "deadly.mp4"))
    path = twin(drill.footage, drill.folder / "next.mp4")
    behind = stack.upload(drill.camera, path)
    for attempt in range(1, MAX_ATTEMPTS + 1):
        job = drill.running("process", deadly, attempt)
        (worker,) = [child for child in stack.children("scoring") if job["worker"].endswith(f":{child.pid}")]
        worker.kill()
        psutil.wait_procs([worker])
    facts = stack.finished_clip(deadly)
    assert facts["status"] == "failed"
    assert "worker died" in facts["error"]
    drill.wait_until_idle()
    drill.assert_whole(behind, path)


def test_a_running_job_can_be_cancelled_and_retried(drill):
    stack, path = drill.stack, twin(drill.footage, drill.folder / "cancelled.mp4")
    clip = stack.upload(drill.camera, path)
    job = drill.running("process", clip)["id"]
    stack.api.post(f"jobs/{job}/cancel/").raise_for_status()
    assert stack.get(f"clips/{clip}/")["status"] == "failed"
    stack.api.post(f"jobs/{job}/retry/").raise_for_status()
    drill.wait_until_idle()
    drill.assert_whole(clip, path)


def test_twenty_uploads_beside_fifty_sockets(drill):
    small = clips.walkway(drill.folder / "small.mp4", seconds=2)
    files = [twin(small, drill.folder / f"{number}.mp4", padding=2**20) for number in range(20)]
    crowd(drill.stack, drill.camera, twin(drill.footage, drill.folder / "watched.mp4"), files)


def test_a_backup_taken_while_running_outlives_a_wipe(drill):
    stack, backup = drill.stack, drill.folder / "backup"
    segment = stack.get("segments/")["results"][0]
    stack.api.put(
        f"segments/{segment['id']}/verdict/", json={"verdict": "confirmed", "note": "vélo"}
    ).raise_for_status()
    drill.wait_until_idle()
    paths = ["models/", f"segments/{segment['id']}/", f"clips/{segment['clip']}/", f"clips/{segment['clip']}/scores/"]
    before = [stack.get(path) for path in paths]
    path = twin(drill.footage, drill.folder / "in-flight.mp4")
    in_flight = stack.upload(drill.camera, path)

    stack.manage("backup", backup)
    assert "already running" in stack.manage("restore", backup, check=False).stderr
    stack.stop()
    shutil.rmtree(stack.data)
    assert "no Oddframe data" in stack.manage("verify", check=False).stderr
    stack.manage("restore", backup)
    assert "1 verdict" in stack.manage("verify").stdout

    stack.start()
    assert [stack.get(path) for path in paths] == before
    drill.wait_until_idle()
    drill.assert_whole(in_flight, path)
