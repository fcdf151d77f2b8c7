"""Jobs that measure what reviewers marked as missed, and look for its like in other clips."""

from pathlib import Path

from analysis.jobs import inputs
from analysis.jobs.attempt import Attempt
from analysis.jobs.handlers.scoring import mended_result
from analysis.models import Clip
from analysis.services import marks
from ml.events.marks import MOST_NORMAL_CLIPS, find_alike, signature_of_mark
from ml.scene.zones import Zones
from ml.scorers.model import Model
from ml.scorers.names import DEFAULT_SCORER


def sign_marks(attempt: Attempt) -> None:
    clip = attempt.clip
    if setting := _setting(attempt, clip):
        features, model, zones = setting
        normal = clip.camera.clips.filter(purpose=Clip.Purpose.NORMAL, status=Clip.Status.DONE)
        sample = normal.filter(former_view=clip.former_view_id).order_by("sha256")[:MOST_NORMAL_CLIPS]
        paths = [inputs.features_of(attempt, each, DEFAULT_SCORER, attempt.progress) for each in sample]
        for mark in marks.marks_in(clip):
            frames = mark.first_frame, mark.last_frame
            signature = signature_of_mark(features, *frames, model, paths, zones, attempt.progress)
            with attempt.holding():  # a mark that has changed meanwhile has queued another round
                if unchanged := marks.marks_in(clip).filter(pk=mark.pk, revision=mark.revision).first():
                    marks.sign(unchanged, signature)


def search_clip(attempt: Attempt) -> None:
    clip = attempt.clip
    if (wanted := marks.wanted_in(clip)) and (setting := _setting(attempt, clip)):
        features, model, zones = setting
        finds = find_alike(features, [mark.signature or {} for mark in wanted], model, zones, attempt.progress)
        result = mended_result(attempt, clip)
        with attempt.publishing() as camera:
            if current := marks.searchable(camera.pk).filter(pk=clip.pk).first():
                marks.add_finds(current, result, wanted, finds)


def _setting(attempt: Attempt, clip: Clip) -> tuple[Path, Model, Zones] | None:
    """The clip's features, model and zones. Only a model of the default scorer measures tracks."""
    is_scored = marks.searchable(clip.camera_id).filter(pk=clip.pk).exists()
    model = inputs.model_in_force(clip.view) if is_scored else None
    if model is None or model.scorer != DEFAULT_SCORER:
        return None
    zones = inputs.tuning_of(clip.camera, former=clip.former_view).zones
    return inputs.features_of(attempt, clip, DEFAULT_SCORER, attempt.progress), model, zones
