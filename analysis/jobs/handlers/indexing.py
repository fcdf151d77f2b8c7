"""The job that makes a camera's clips searchable, the newest first, and packs their tracks."""

import time

from django.utils import timezone

from analysis.errors import DiskFull
from analysis.jobs import inputs
from analysis.jobs.attempt import Attempt
from analysis.models import Clip, Job, Track, TrackPack
from analysis.queue import states
from analysis.queue.scheduling import enqueue
from analysis.selectors.search import ROW_COLUMNS, rows_of
from analysis.services import indexing, trash
from ml.appearance import weights
from ml.runtime.errors import InputError
from ml.runtime.progress import Progress
from ml.scorers.names import DEFAULT_SCORER
from ml.search.entries import read_vectors
from ml.search.indexing import STAGE, entries_of
from ml.search.packs import Pack

TURN_SECONDS = 5  # then other cameras get their turn; more urgent work is let in at any moment
REPORT_SECONDS = 1
MOST_IN_A_TURN = 200
MOST_LOOSE, PACK_SIZE = 200, 16_384  # tracks


def index_camera(attempt: Attempt) -> None:
    camera_id, can_look = attempt.job.camera_id, weights.find() is not None
    left = indexing.due_clips(can_look=can_look).filter(camera=camera_id)
    share = 1 - left.count() / max(Clip.objects.filter(camera=camera_id).count(), 1)
    turn_ends, report_due = time.monotonic() + TURN_SECONDS, 0.0

    def progress(*_: object) -> None:
        """Nobody waits for this job, so it reports less often than others."""
        nonlocal report_due
        if time.monotonic() >= report_due:
            attempt.progress(STAGE, share)
            report_due = time.monotonic() + REPORT_SECONDS

    for pk in left.order_by("-pk").values_list("pk", flat=True)[:MOST_IN_A_TURN]:
        progress()
        if clip := left.filter(pk=pk).first():
            if attempt.job.attempts >= states.MAX_ATTEMPTS:  # one bad clip must not hold the others back
                _give_up(attempt, clip)
                break
            try:
                _index(attempt, clip, can_look, progress)
            except DiskFull:
                raise
            except (InputError, Clip.DoesNotExist):
                _give_up(attempt, clip)
        if time.monotonic() >= turn_ends:
            break
    while pack_tracks(attempt):
        progress()
    with attempt.publishing():
        if left.exists():
            enqueue(Job.Kind.INDEX, camera_id=camera_id)


def _index(attempt: Attempt, clip: Clip, can_look: bool, progress: Progress) -> None:
    if clip.search_state == Clip.SearchState.MOVED:
        tracks = list(clip.tracks.defer("picture"))
    else:
        features = inputs.features_of(attempt, clip, DEFAULT_SCORER, progress)
        tracks = indexing.tracks_of(clip, entries_of(features, can_look, progress))
    merges = indexing.place(clip, tracks)
    with attempt.holding():
        indexing.publish(clip, tracks, merges)


def _give_up(attempt: Attempt, clip: Clip) -> None:
    with attempt.holding():
        Clip.objects.filter(pk=clip.pk).update(search_state=Clip.SearchState.FAILED)


def pack_tracks(attempt: Attempt) -> bool:
    """Make one pack again, with as many loose tracks as it has room for. Says whether any needed that."""
    camera = attempt.job.camera
    loose = Track.objects.filter(camera=camera, pack=None)
    pack = indexing.due_packs().filter(camera=camera).first()
    if pack is None:
        if loose.count() <= MOST_LOOSE:
            return False
        with attempt.holding():
            pack = camera.track_packs.filter(count__lt=PACK_SIZE).last() or camera.track_packs.create()
    TrackPack.objects.filter(pk=pack.pk).update(is_stale=False)  # first, so that no deletion from here on is missed
    own = list(pack.tracks.values_list(*ROW_COLUMNS, "vector"))
    added = list(loose.values_list(*ROW_COLUMNS, "vector")[: max(PACK_SIZE - len(own), 0)])
    key = ""
    if rows := own + added:
        path = attempt.scratch / "pack"
        Pack.of(rows_of(rows), read_vectors([row[-1] for row in rows])).save(path)
        key = attempt.keep(path, camera.folder, path.name)
    with attempt.publishing(last=False):
        trash.throw_superseded(pack.key)
        stored = TrackPack.objects.filter(pk=pack.pk)
        stored.update(key=key, count=len(rows), made_at=timezone.now())
        if Track.objects.filter(pk__in=[row[0] for row in added]).update(pack=pack) < len(added):
            stored.update(is_stale=True)
        if not rows:
            stored.delete()
    return True
