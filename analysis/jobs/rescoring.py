"""Scores a clip again from stored features, as part of its recording."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby, takewhile
from pathlib import Path

from analysis.jobs import inputs
from analysis.jobs.attempt import Attempt, ModelLost
from analysis.models import Camera, Clip, FormerView
from analysis.selectors.recordings import LONGEST_LEAD_IN, Member, Place, lead_in, place_of, with_urgent_segments
from analysis.storage import looks
from ml import pipeline
from ml.formats.result import Result
from ml.runtime.errors import ModelError, VideoError
from ml.runtime.progress import Progress, part_of
from ml.scorers.model import Model
from ml.scorers.names import DEFAULT_SCORER
from ml.scorers.settings import Tuning
from ml.video.recordings import LOOK_AHEAD, covering

# What is scored along with a clip on either side, at most. It is many times the lead-in that it shares.
RUN_SECONDS, RUN_CLIPS = 600.0, 3


@dataclass
class Scored:
    clip: Clip
    features: Path
    result: Result
    former_view: FormerView | None  # whose model gave the result


def rescore(
    attempt: Attempt,
    clip: Clip,
    model: Model | None,
    tuning: Tuning,
    progress: Progress,
    is_wanted: Callable[[Member], bool] = lambda _: False,
) -> list[Scored]:
    """The clip's result, among those of the wanted clips next to it, in order of time."""
    scorer, reading = model.scorer if model else DEFAULT_SCORER, part_of(progress, 0, 0.3)
    own = inputs.features_of(attempt, clip, scorer, reading)
    place = place_of(clip, RUN_SECONDS + LONGEST_LEAD_IN, RUN_SECONDS + LOOK_AHEAD).read()
    if attempt.job.attempts > 2:  # by then the fault may be in a neighbour
        place = Place([], [])
    earlier, later = (_run(list(takewhile(is_wanted, side))) for side in place)
    before = [*place.before[:earlier], *reversed(lead_in(place.before[earlier:]))]
    after = [*place.after[:later], *covering(place.after[later:], LOOK_AHEAD)]
    clips = Clip.objects.select_related("former_view").in_bulk([each.pk for each in before + after])

    def features_of(side: Sequence[Member]) -> list[tuple[Clip, Path]]:
        """As far as they can be had. The clip at fault says so in its own turn."""
        found = []
        with suppress(KeyError, VideoError, inputs.OriginalLost):
            for member in side:
                found.append((clips[member.pk], inputs.features_of(attempt, clips[member.pk], scorer, reading)))
        return found

    back, on = features_of(before), features_of(after)
    run = [*reversed(back), (clip, own), *on]
    first, end = max(len(back) - earlier, 0), len(back) + 1 + min(later, len(on))
    paths = [path for _, path in run]
    scoring = part_of(progress, 0.3, 1)
    with looks.kept_for(clip, [each for each, _ in run]):
        results = pipeline.rescore_recording(paths, model, wanted=end, tuning=tuning, progress=scoring)
    return [Scored(*each, result, each[0].former_view) for each, result in zip(run, results, strict=False)][first:]


def _run(wanted: Sequence[Member]) -> int:
    """How many of them to take along. Not to stop in the middle of somebody lying, whose fall the rest would miss."""
    count = max(len(covering(wanted, RUN_SECONDS)), min(len(wanted), RUN_CLIPS))
    urgent = with_urgent_segments(wanted[count - 1 :]) if count < len(wanted) else set()
    return count + len(list(takewhile(lambda each: each.pk in urgent, wanted[count:])))


def place_in_own_views(camera: Camera, run: Sequence[Scored], progress: Progress) -> None:
    """Footage of a view that the camera once had is no wrong view, however late it arrives."""
    for is_stray, some in groupby(run, _is_stray):
        strays = list(some)
        for view in camera.former_views.exclude(model=None).order_by("-pk") if is_stray else ():
            with suppress(ModelLost, ModelError):  # its scorer may read another kind of features
                model, tuning = inputs.model_in_force(view), inputs.tuning_of(camera, former=view)
                paths = [each.features for each in strays]
                results = pipeline.rescore_recording(paths, model, tuning=tuning, progress=progress)
                for each, result in zip(strays, results, strict=True):
                    if _is_stray(each) and result.judgement in Clip.JUDGED:
                        each.result, each.former_view = result, view
            if not any(map(_is_stray, strays)):
                break


def _is_stray(scored: Scored) -> bool:
    return scored.result.judgement == Clip.Judgement.WRONG_VIEW and scored.former_view is None
