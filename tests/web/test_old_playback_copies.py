"""Release 0.2.0's playback copies are made again if some browsers cannot play them, and only then."""

from importlib import import_module

import av
from django.apps import apps
from django.db import connection

from analysis import storage
from analysis.jobs.runner import run_next
from analysis.models import Clip, Job
from tests.clips import numbered
from tests.recordings import trimmed
from tests.results import upload


def test_copies_in_vp9_or_with_hidden_frames_are_made_again(camera, admin, tmp_path):
    trimmed(numbered(tmp_path / "trimmed.mp4"), 0.55)
    numbered(tmp_path / "vp9.mp4", codec="libvpx-vp9")
    numbered(tmp_path / "plain.mp4")
    for path in tmp_path.glob("*.mp4"):
        upload(admin, camera, path)
    Job.objects.all().delete()
    for clip in Clip.objects.all():
        Clip.objects.filter(pk=clip.pk).update(playback="ready", playback_key=clip.original_key)

    import_module("analysis.migrations.0011_recheck_playback_copies").queue_rechecks(apps, connection.schema_editor())
    while run_next(["media"], "worker"):
        pass

    assert [job.status for job in Job.objects.all()] == ["done"] * 3
    for clip in Clip.objects.all():
        assert clip.playback == "ready" and storage.exists(clip.original_key)
        assert bool(clip.poster_key) == (clip.playback_key != clip.original_key) == (clip.name != "plain.mp4")
        with av.open(storage.fetch(clip.playback_key)) as copy:
            assert copy.streams.video[0].codec_context.name == "h264"
            assert not any(packet.is_discard for packet in copy.demux(video=0))
