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
from ml.scene.zones import Zones
from ml.scorers.base import Scorer, Setup
from ml.scorers.graph.footage import Ignored, sample_footage, sample_intervals
from ml.scorers.graph.motion_model import MotionModel
from ml.scorers.graph.online import OnlineGraphScorer
from ml.scorers.objects.survey import take_census
from ml.scorers.settings import LabelledInterval


@dataclass
class GraphScorer(Scorer):
    motion: MotionModel
    census: Census
    backgrounds: Backgrounds

    def __post_init__(self) -> None:
        self.calibration = self.motion.calibration

    @classmethod
    def fit(
        cls,
        clips: Sequence[Features],
        *,
        seed: int,
        intervals: Sequence[LabelledInterval],
        zones: Zones,
        progress: Progress,
    ) -> Self:
        rng = np.random.default_rng(seed)
        aspect = clips[0].facts.width / clips[0].facts.height
        ignored = Ignored(zones, aspect)
        normal = sample_footage(clips, ignored, rng, part_of(progress, 0, 0.1))
        dismissed = sample_intervals([interval for interval in intervals if not interval.anomalous], ignored, rng)
        confirmed = sample_intervals([interval for interval in intervals if interval.anomalous], ignored, rng)
        motion = MotionModel.learn(normal, dismissed, confirmed, aspect, rng, part_of(progress, 0.1, 0.7))
        backgrounds = Backgrounds.fit(clips)
        census = take_census(clips, backgrounds, ignored, weights.find() is not None, part_of(progress, 0.7, 1))
        return cls(motion, census, backgrounds)

    def start(self, setup: Setup) -> OnlineGraphScorer:
        return OnlineGraphScorer(self, setup)

    def state(self) -> tuple[dict[str, Any], Arrays]:
        document, arrays = self.motion.state()
        return document | {"census": asdict(self.census)}, arrays | prefixed("backgrounds", self.backgrounds.arrays)

    @classmethod
    def from_state(cls, document: dict[str, Any], arrays: Arrays) -> Self:
        """Models of version 1 have neither a census nor backgrounds."""
        backgrounds = Backgrounds(**Backgrounds.empty().arrays | under("backgrounds", arrays))
        return cls(MotionModel.from_state(document, arrays), Census.from_json(document.get("census", {})), backgrounds)

    def summary(self) -> dict[str, Any]:
        return {
            "notes": self.motion.notes,
            "motion_map": motion_map(self.motion.prior),
            "motion_only": self.census.labels is None,
        }
