"""Writes the search index, and keeps it in step with clips that come, move in time and go."""

import uuid
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

import numpy as np
from django.db.models import Q, QuerySet
from django.utils import timezone

from analysis.locks import Gone
from analysis.models import Clip, Job, Track, TrackPack
from analysis.monitoring.status import appearance_status
from analysis.queue.scheduling import enqueue
from ml.search import areas
from ml.search.entries import Entry, path_bytes, read_vectors, vector_bytes
from ml.search.passages import CLOCK_SLACK, LONGEST_REST, RESTING, Passage, join_up, pairs_in_reach

State = Clip.SearchState

PAUSE = timedelta(minutes=10)  # after a job that failed or was cancelled, and before a pack is made again
Merges = dict[uuid.UUID, uuid.UUID]


def due_clips(*, can_look: bool) -> QuerySet[Clip]:
    states = [State.WAITING, State.MOVED] + [State.PLAIN] * can_look
    return Clip.objects.filter(search_state__in=states, status=Clip.Status.DONE).exclude(feature_keys={})


def due_packs() -> QuerySet[TrackPack]:
    return TrackPack.objects.filter(Q(key="") | Q(is_stale=True, made_at__lt=timezone.now() - PAUSE))


def start_due() -> None:
    """However a clip came to be read, and however long ago, this finds it."""
    clips = due_clips(can_look=appearance_status().state == "ready")
    for pk in {*clips.values_list("camera", flat=True).distinct(), *due_packs().values_list("camera", flat=True)}:
        jobs = Job.objects.filter(camera=pk, kind=Job.Kind.INDEX)
        stopped = Q(status__in=[Job.Status.FAILED, Job.Status.CANCELLED], finished_at__gt=timezone.now() - PAUSE)
        if not jobs.filter(Q(status__in=Job.ACTIVE) | stopped).exists():
            with suppress(Gone):
                enqueue(Job.Kind.INDEX, camera_id=pk)


def note_moved(clip: Clip) -> None:
    """Its start has changed, and with it the clips that it follows on."""
    Clip.objects.filter(pk=clip.pk, search_state__in=[State.READY, State.PLAIN]).update(search_state=State.MOVED)


def note_restored(clip: Clip) -> None:
    """Its original was lost or damaged, so what was indexed of it may be wrong, or nothing."""
    Clip.objects.filter(pk=clip.pk).update(search_state=State.WAITING)


def note_leaving(clip: Clip) -> None:
    """Call before its tracks are deleted."""
    TrackPack.objects.filter(pk__in=clip.tracks.values("pack")).update(is_stale=True)


def note_lost(packs: Sequence[TrackPack]) -> None:
    for pack in packs:
        TrackPack.objects.filter(pk=pack.pk, key=pack.key).update(key="")


def tracks_of(clip: Clip, entries: Sequence[Entry]) -> list[Track]:
    aspect = (clip.width or 1) / (clip.height or 1)
    return [
        Track(
            camera_id=clip.camera_id,
            clip=clip,
            number=entry.passage,
            start=entry.path[0, 0],
            end=entry.path[-1, 0],
            time=entry.view[0],
            label=entry.label or "",
            clarity=entry.clarity,
            cells=areas.cells_of(areas.swept(entry.path, aspect)),
            path=path_bytes(entry.path),
            vector=vector_bytes(entry.vector),
            picture=entry.picture,
        )
        for entry in entries
    ]


def place(clip: Clip, tracks: Sequence[Track]) -> Merges:
    """Put a clip's tracks on the clock, in the passages that go on from other clips. Gives those that this joins."""
    passages: dict[int, uuid.UUID] = defaultdict(uuid.uuid4)
    origin = clip.recorded_at.timestamp() if clip.recorded_at else None
    for track in tracks:
        track.passage, track.pack = passages[track.number], None
        track.started, track.ended = (None, None) if origin is None else (origin + track.start, origin + track.end)
    if origin is None or not tracks:
        return {}
    first, last = origin + min(track.start for track in tracks), origin + max(track.end for track in tracks)
    around = (first - RESTING - LONGEST_REST, last + RESTING)
    others = Track.objects.filter(camera=clip.camera_id, started__range=around, ended__gt=first - RESTING)
    parts = defaultdict(list)
    for track in [*others.exclude(clip=clip).defer("picture"), *tracks]:
        path = track.rows + np.array([(track.started or 0) - track.start - origin, 0, 0, 0, 0])
        parts[track.passage].append(Passage(path, read_vectors([track.vector] if track.vector else [])))
    ids, known = list(parts), len(parts) - len(passages)
    if not known:
        return {}
    joined = [Passage.join(each) for each in parts.values()]
    pairs = (pair for pair in pairs_in_reach(joined, RESTING) if min(pair) < known <= max(pair))
    owners = {ids[row]: ids[owner] for row, owner in enumerate(join_up(joined, pairs, CLOCK_SLACK))}
    for track in tracks:
        track.passage = owners[track.passage]
    return {passage: owners[passage] for passage in ids[:known] if owners[passage] != passage}


def publish(clip: Clip, tracks: Sequence[Track], merges: Merges) -> None:
    """Call under the camera's lock, with what `place` made of the clip as it was before."""
    now = Clip.objects.filter(pk=clip.pk).values_list("recorded_at", "search_state").first()
    if now is None or now[1] == State.WAITING != clip.search_state:  # deleted, or to be read again
        return
    note_leaving(clip)
    if clip.search_state == State.MOVED:
        Track.objects.bulk_update(tracks, ["passage", "pack", "started", "ended"], batch_size=100)
    else:
        clip.tracks.all().delete()
        Track.objects.bulk_create(tracks)
    for passage, owner in merges.items():
        Track.objects.filter(passage=passage).update(passage=owner)
    state = State.READY if all(track.vector for track in tracks) else State.PLAIN
    Clip.objects.filter(pk=clip.pk).update(search_state=state if now[0] == clip.recorded_at else State.MOVED)
