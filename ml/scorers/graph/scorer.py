"""The default scorer. docs/model.md explains it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from ml.appearance import weights
from ml.formats.archive import Arrays, prefixed, under
from ml.formats.features import Features
from ml.runtime.progress import Progress, part_of
from ml.scene.backgrounds import Backgrounds
from ml.scene.census import Census
from ml.scene.motion_map import motion_map
from ml.scene.surfaces import surfaces_of
from ml.scorers.base import Scorer, Setup
from ml.scorers.calibration import DEFAULT_BUDGET
from ml.scorers.graph.cues import Cue
from ml.scorers.graph.curve import CALM
from ml.scorers.graph.footage import Ignored, sample_footage, sample_intervals
from ml.scorers.graph.lighting import by_lighting
from ml.scorers.graph.motion_model import MotionModel
from ml.scorers.graph.online import OnlineGraphScorer
from ml.scorers.graph.unsorted import learn_unsorted
from ml.scorers.objects.clearing import cleared_backgrounds
from ml.scorers.objects.survey import take_census
from ml.scorers.settings import Training
from ml.tracking.stills import Lighting
from ml.tracking.tracks import Tracks


@dataclass
class GraphScorer(Scorer):
    motions: dict[Lighting, MotionModel]  # the first serves any lighting that has none of its own
    census: Census
    backgrounds: Backgrounds

    def __post_init__(self) -> None:
        self.motion = next(iter(self.motions.values()))
        self.calibration = self.motion.calibration

    @classmethod
    def fit(cls, clips: Sequence[Features], training: Training, progress: Progress) -> Self:
        rng = np.random.default_rng(training.seed)
        aspect = clips[0].facts.width / clips[0].facts.height
        ignored, motions = Ignored(training.zones, aspect), {}
        dismissed, confirmed = (
            sample_intervals([each for each in training.intervals if each.anomalous == anomalous], ignored, rng)
            for anomalous in (False, True)
        )
        # A clip that is its own baseline may have somebody lying in it throughout, who must not become scenery.
        can_look = weights.find() is not None and not training.is_own_baseline
        backgrounds = cleared_backgrounds([] if training.is_own_baseline else clips, training.unsorted, can_look)
        surfaces, groups = surfaces_of(backgrounds.pictures, aspect), by_lighting(clips)
        for number, (lighting, lit) in enumerate(groups.items()):
            report = part_of(progress, 0.7 * number / len(groups), 0.7 * (number + 1) / len(groups))
            kinds = ([clip for clip in lit if (clip.path in training.unsorted) == kind] for kind in (False, True))
            samples = (sample_footage(kind, ignored, rng, part_of(report, 0, 0.1)) for kind in kinds)
            normal, unsorted = ([each for each in sample if len(each.frames)] for sample in samples)
            learning = part_of(report, 0.1, 1)
            motions[lighting] = learn_unsorted(normal, unsorted, dismissed, confirmed, surfaces, rng, learning)

        census = take_census(clips, backgrounds, ignored, can_look, part_of(progress, 0.7, 1), training)
        return cls(motions, census, backgrounds)

    def start(self, setup: Setup) -> OnlineGraphScorer:
        return OnlineGraphScorer(self, setup)

    def judge(self, tracks: Tracks, rows: np.ndarray, lighting: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """These rows' log-odds and cues, each under its own lighting's model, on the scale of the first."""
        log_odds, cues = np.zeros(len(rows)), np.zeros((len(rows), len(Cue)), np.float32)
        lighting = np.where(np.isin(lighting, list(self.motions)), lighting, next(iter(self.motions)))
        for name, motion in self.motions.items():
            if (lit := lighting == name).any():
                shift = self.calibration.level_for(DEFAULT_BUDGET) - motion.calibration.level_for(DEFAULT_BUDGET)
                its_log_odds, cues[lit] = motion.judge(tracks, rows[lit])
                log_odds[lit] = np.maximum(its_log_odds + shift, CALM)
        return log_odds, cues

    def state(self) -> tuple[dict[str, Any], Arrays]:
        documents, arrays = {}, prefixed("backgrounds", self.backgrounds.arrays)
        for lighting, motion in self.motions.items():
            documents[lighting.name], its_arrays = motion.state()
            arrays |= prefixed(lighting.name, its_arrays)
        return {"motions": documents, "census": asdict(self.census)}, arrays

    @classmethod
    def from_state(cls, document: dict[str, Any], arrays: Arrays) -> Self:
        if "motions" not in document:  # version 1 had one motion model and nothing else
            document = {"motions": {Lighting.DAY.name: document}, "census": {}}
            arrays = prefixed(Lighting.DAY.name, arrays) | prefixed("backgrounds", Backgrounds.empty().arrays)
        motions = {
            Lighting[name]: MotionModel.from_state(its, under(name, arrays))
            for name, its in document["motions"].items()
        }
        return cls(motions, Census.from_json(document["census"]), Backgrounds(**under("backgrounds", arrays)))

    def summary(self) -> dict[str, Any]:
        notes = list(self.motion.notes)
        if len(self.motions) > 1:
            names = [lighting.name.lower() for lighting in sorted(self.motions)]
            notes.append(f"What is normal was learned apart for {', '.join(names[:-1])} and {names[-1]}.")
        return {"notes": notes, "motion_map": motion_map(self.motion.prior), "motion_only": self.census.labels is None}
