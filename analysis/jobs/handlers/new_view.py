"""The job that makes a new view the camera's own. Nothing changes unless all of it succeeds."""

import uuid
from contextlib import suppress
from copy import copy
from pathlib import Path

import numpy as np

from analysis.errors import Conflict
from analysis.jobs import inputs, weights
from analysis.jobs.attempt import Attempt
from analysis.jobs.handlers.scoring import mended_result
from analysis.jobs.handlers.training import train_on
from analysis.models import Clip, Job, Segment, Verdict
from analysis.queue.scheduling import enqueue
from analysis.selectors.cameras import normal_clips, wrong_view_clips
from analysis.services import learning, trash, views
from analysis.storage.temporary import link_or_copy
from ml import pipeline
from ml.events.incidents import KINDS, URGENT
from ml.formats.features import Features
from ml.runtime.errors import ModelError
from ml.runtime.progress import Progress, part_of
from ml.scene.view import MOST_LOOKS, SAME_VIEW, KnownViews
from ml.scorers.names import DEFAULT_SCORER, SCORERS

FINDING = "Finding the clips that show it"
CHECKING = "Checking them for incidents"
MOST_TRIED = 300
ENOUGH_SECONDS = 600  # a model cannot judge what it learned from, so the other clips are left out of it
WHOLLY = 0.9  # of a clip
BLANK = 4  # a thumbnail's standard deviation, in gray levels


def learn_view(attempt: Attempt) -> None:
    finding = part_of(lambda _, share: attempt.progress(FINDING, share), 0, 0.1)
    chosen = _clips_showing(attempt, _view_of(attempt, finding), finding)
    if attempt.job.scorer == DEFAULT_SCORER:
        weights.wait_for(attempt, DEFAULT_SCORER)
        chosen = _screened(attempt, chosen, part_of(lambda _, share: attempt.progress(CHECKING, share), 0.1, 0.6))
    clips = Clip.objects.filter(pk__in=[clip.pk for clip in chosen])
    fields = train_on(attempt, clips, Clip.objects.none(), part_of(attempt.progress, 0.6, 0.95))
    copies = [_normal_copy(attempt, clip) for clip in chosen if clip.purpose == Clip.Purpose.REVIEW]
    with attempt.publishing() as camera:
        views.leave_view(camera, staying=[clip.pk for clip in chosen])
        for clip in copies:
            # The same file may be normal footage already, if it was left out or is still to be read.
            twin = camera.clips.filter(sha256=clip.sha256, purpose=clip.purpose)
            if twin.update(former_view=None):
                trash.throw_folders([clip.folder])
            else:
                clip.save()
                enqueue(Job.Kind.PLAYBACK, camera_id=camera.pk, clip_id=clip.pk)
        learning.activate(version=learning.add_version(camera=camera, **fields), user=None)


def _view_of(attempt: Attempt, progress: Progress) -> KnownViews:
    """How the job's clip looks where it does not show the camera's view."""
    clip = attempt.clip
    frames, thumbnails = _thumbnails(attempt, clip, progress)
    is_new = np.zeros(len(frames), bool)
    for each in mended_result(attempt, clip).segments:
        is_new |= (each.kind == Segment.WRONG_VIEW) & (frames >= each.first_frame) & (frames <= each.last_frame)
    model = inputs.model_in_force(clip.camera)
    if not is_new.any() or (model and np.median(model.views.margin(thumbnails[is_new])) >= 0):
        raise Conflict(views.NOT_NEW)
    looks = thumbnails[is_new & (thumbnails.std(axis=(1, 2)) > BLANK)]
    if 2 * len(looks) < is_new.sum():
        raise Conflict(f"“{clip.name}” shows next to nothing. The camera seems to be covered, not turned.")
    return KnownViews(looks[:: -(-len(looks) // MOST_LOOKS)], SAME_VIEW)


def _clips_showing(attempt: Attempt, view: KnownViews, progress: Progress) -> list[Clip]:
    """Normal clips that were left out for showing it, and then clips to review, until there is enough."""
    camera = attempt.clip.camera
    incidents = camera.segments.filter(verdict=Verdict.CONFIRMED).exclude(kind=Segment.WRONG_VIEW)
    left_out = normal_clips(camera).filter(status=Clip.Status.DONE).exclude(caveat="").order_by("-pk")
    strays = wrong_view_clips(camera).exclude(pk__in=incidents.values("clip")).order_by("-pk")
    tried = [*left_out[:MOST_TRIED], *strays.filter(pk=attempt.clip.pk), *strays[:MOST_TRIED]]
    chosen: dict[str, Clip] = {}
    for done, clip in enumerate(tried):
        progress(FINDING, done / len(tried))
        is_enough = sum(each.footage_seconds for each in chosen.values()) >= ENOUGH_SECONDS
        if clip.sha256 in chosen or (is_enough and clip.purpose == Clip.Purpose.REVIEW):
            continue
        thumbnails = _thumbnails(attempt, clip, progress)[1]
        if (view.margin(thumbnails[:: len(thumbnails) // 200 + 1]) >= 0).mean() >= WHOLLY:
            chosen[clip.sha256] = clip
    if not chosen:
        raise Conflict("No clip without an incident shows the new view from start to end. Upload more of it first.")
    return list(chosen.values())


def _screened(attempt: Attempt, clips: list[Clip], progress: Progress) -> list[Clip]:
    """Without those that hold a person down or a left object, which a model that learned from them would pass.

    Each half of the clips is judged by what the other half teaches or, if that is too little, against itself.
    """
    features = {clip: _features(attempt, clip, part_of(progress, 0, 0)) for clip in clips}
    first, second = clips[: len(clips) // 2], clips[len(clips) // 2 :]
    found: dict[Clip, str] = {}
    for start, judged, others in ((0.0, first, second), (0.5, second, first)):
        unvouched, model = [clip for clip in judged if clip.purpose == Clip.Purpose.REVIEW], None
        if unvouched:
            with suppress(ModelError):
                model = pipeline.train(
                    [features[clip] for clip in others], progress=part_of(progress, start, start + 0.3)
                )
        for done, clip in enumerate(unvouched):
            share = start + 0.3 + 0.2 * done / len(unvouched)
            tuning, report = inputs.tuning_of(clip.camera), part_of(progress, share, share)
            result = pipeline.rescore(features[clip], model, tuning=tuning, progress=report)
            if kinds := [kind for kind in URGENT if any(each.kind == kind for each in result.segments)]:
                found[clip] = KINDS[kinds[0]]
    if len(found) == len(clips):
        raise Conflict(
            f"{found[clips[0]]} in “{clips[0].name}”: watch it. Then upload ordinary footage of the new view."
        )
    return [clip for clip in clips if clip not in found]


def _thumbnails(attempt: Attempt, clip: Clip, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
    """Their frames, and the pictures."""
    samples = [chunk.view for chunk in Features(_features(attempt, clip, progress)).chunks()]
    frames, thumbnails = (np.concatenate([each[name] for each in samples]) for name in ("frames", "thumbnails"))
    return frames, thumbnails


def _features(attempt: Attempt, clip: Clip, progress: Progress) -> Path:
    return inputs.features_of(attempt, clip, attempt.job.scorer, progress)


def _normal_copy(attempt: Attempt, clip: Clip) -> Clip:
    """An unsaved clip of normal footage for later trainings, so that the clip itself stays in review."""
    twin, kind = copy(clip), SCORERS[attempt.job.scorer]
    twin.pk, twin.uid, twin.purpose = None, uuid.uuid4(), Clip.Purpose.NORMAL
    twin.reading_notes = Features(features := _features(attempt, clip, attempt.progress)).facts.notes
    twin.result_key = twin.caveat = twin.playback_key = twin.poster_key = ""
    twin.revision, twin.threshold, twin.judgement, twin.playback = 0, None, Clip.Judgement.OK, Clip.Playback.PENDING
    twin.feature_keys = {kind: attempt.keep(_staged(attempt, features), twin.folder, kind)}
    attempt.keep_as(_staged(attempt, inputs.original_of(clip)), twin.original_key)
    return twin


def _staged(attempt: Attempt, path: Path) -> Path:
    return link_or_copy(path, attempt.scratch / "copy")
