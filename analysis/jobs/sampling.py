"""A bounded sample of a camera's unsorted footage, for a training to learn from."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path

from django.db.models import QuerySet, Sum

from analysis import storage
from analysis.jobs import inputs
from analysis.jobs.attempt import Attempt
from analysis.models import Camera, Clip, Excerpt, Pile
from analysis.selectors import learning
from analysis.services import piles
from ml.runtime.progress import Progress, part_of
from ml.scorers.settings import EXCERPT_SECONDS, FEWEST_UNSORTED_SECONDS
from ml.streaming import excerpts

STAGE = "Reading a sample of the footage"
MOST_SECONDS = 1800
LATEST = 2  # clips
DAILY_SECONDS = 420  # once a camera keeps all that it may, so that its excerpts span about a week


@dataclass(frozen=True)
class Sample:
    names: dict[Path, str] = field(default_factory=dict)  # by features file, in order of time
    seconds: float = 0.0
    share: float = 1.0  # of the footage that it stands for


NO_SAMPLE = Sample()


def sample_unsorted(attempt: Attempt, camera: Camera, progress: Progress) -> Sample:
    """A camera with a source goes on from where it was, once that is more than its first moments."""
    pile = learning.pile_of(camera)
    if camera.has_source and pile and pile.seconds >= FEWEST_UNSORTED_SECONDS:
        began_with_normal = camera.model and not camera.model.unsorted_seconds
        if began_with_normal or camera.excerpts.exists():
            return _sample_source(attempt, camera, pile, progress)
    return _sample_pile(attempt, camera, progress)


def _sample_pile(attempt: Attempt, camera: Camera, progress: Progress) -> Sample:
    """Of all its clips to review, whether or not they have been read yet."""
    clips = learning.unsorted_clips(camera)
    newest = clips.order_by("pk").last()
    if newest is None:
        return NO_SAMPLE
    clips = clips.filter(pk__lte=newest.pk)
    size = clips.aggregate(size=Sum("size", default=0))["size"]
    read, sampled_share, footage = [], 0.0, 0.0
    for excerpt, group, share in _read(attempt, camera, clips, MOST_SECONDS, progress):
        read.append((excerpt, group))
        sampled_share, footage = sampled_share + share, footage + excerpt.seconds
    seconds = max(footage, footage / min(sampled_share, 1)) if read else 0
    with attempt.holding():
        piles.note_pile(camera, newest, size=size, seconds=seconds)
        piles.drop(camera.excerpts.all())
    if camera.has_source:
        _keep(attempt, read)
        return _kept(attempt, camera)
    read.sort(key=lambda each: (each[1][0].recorded_at or newest.created_at, each[1][0].name, each[0].start))
    return Sample(
        {excerpt.features: group[0].name for excerpt, group in read}, footage, footage / seconds if read else 1
    )


def _sample_source(attempt: Attempt, camera: Camera, pile: Pile, progress: Progress) -> Sample:
    """The excerpts that it keeps, and new ones of what has been judged since it last learned."""
    clips = learning.new_source_clips(camera, pile)
    if newest := clips.order_by("pk").last():
        seconds = pile.seconds + piles.since(pile, newest)[1]
        with attempt.holding():  # first, so that a training that fails is not tried again with every clip
            piles.note_pile(camera, newest, size=pile.size, seconds=seconds)
        room = piles.MOST_KEPT_SECONDS - camera.excerpts.aggregate(seconds=Sum("seconds", default=0))["seconds"]
        budget = max(DAILY_SECONDS, min(room, MOST_SECONDS / 2))
        clips = clips.filter(pk__lte=newest.pk)
        # The latest always count, since what comes next will look most like them.
        latest = list(clips.filter(judgement__in=Clip.JUDGED).order_by("-pk").values_list("pk", flat=True)[:LATEST])
        read = [
            *_read(attempt, camera, clips.filter(pk__in=latest), LATEST * EXCERPT_SECONDS, part_of(progress, 0, 0.1)),
            *_read(attempt, camera, clips.exclude(pk__in=latest), budget, part_of(progress, 0.1, 1)),
        ]
        _keep(attempt, [each[:2] for each in read])
    return _kept(attempt, camera)


def _read(
    attempt: Attempt, camera: Camera, clips: QuerySet[Clip], budget: float, progress: Progress
) -> Iterator[tuple[excerpts.Excerpt, list[Clip], float]]:
    """Excerpts up to the budget of seconds, each with its clips and about the share of all the bytes that it holds."""
    groups, spent, done = list(learning.groups_to_sample(clips)), 0.0, 0

    def tick() -> None:
        progress(STAGE, min(1, max(spent / budget, done / len(groups))))

    for ids, share in groups:
        group, files = [], []
        for clip in clips.filter(pk__in=ids).order_by("recorded_at", "name"):
            with suppress(FileNotFoundError):  # its own job will say so
                path = storage.fetch(clip.original_key)
                group.append(clip)
                files.append((path, learning.seconds_after(group[0], clip.recorded_at)))
        avoided = learning.incident_spans(camera, group) if group else []
        allowance = max(EXCERPT_SECONDS, budget * share)
        for excerpt in excerpts.read_excerpts(files, allowance, avoided, attempt.scratch, tick):
            spent += excerpt.seconds
            yield excerpt, [group[row] for row in excerpt.files], share * excerpt.share
        done += 1
        if spent >= budget:
            return


def _keep(attempt: Attempt, read: list[tuple[excerpts.Excerpt, list[Clip]]]) -> None:
    folder = attempt.job.camera.folder
    keys = [attempt.keep(excerpt.features, folder, "excerpt") for excerpt, _ in read]
    with attempt.publishing(last=False) as camera:
        for key, (excerpt, clips) in zip(keys, read, strict=True):
            moment = learning.moment_of(clips[0]) + timedelta(seconds=excerpt.start)
            row = camera.excerpts.create(key=key, start=excerpt.start, seconds=excerpt.seconds, recorded_at=moment)
            row.clips.set(camera.clips.filter(pk__in=[clip.pk for clip in clips]))
        piles.thin_out(camera)


def _kept(attempt: Attempt, camera: Camera) -> Sample:
    """Without those that are lost, or that a reviewer or a later model has since found an incident in."""
    names, seconds = {}, 0.0
    for excerpt in camera.excerpts.order_by("recorded_at", "pk"):
        features = inputs.whole_features(excerpt.key) if _is_clear(camera, excerpt) else None
        if features:
            names[features.path] = f"The footage of {excerpt.recorded_at.astimezone(camera.zone):%Y-%m-%d %H:%M}"
            seconds += excerpt.seconds
        else:
            with attempt.holding():
                piles.drop([excerpt])
    pile = learning.pile_of(camera)
    return Sample(names, seconds, min(1, seconds / pile.seconds) if pile and pile.seconds else 1)


def _is_clear(camera: Camera, excerpt: Excerpt) -> bool:
    clips = list(excerpt.clips.order_by("recorded_at"))
    return not clips or excerpts.is_clear(excerpt.start, excerpt.seconds, learning.incident_spans(camera, clips))
