"""A camera's model: a trained scorer, and the view that it was trained on."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ml.formats.archive import Format, prefixed, under
from ml.runtime.errors import ModelError
from ml.scene.view import KnownViews
from ml.scorers.base import Scorer
from ml.scorers.registry import scorer_class

FORMAT = Format("model", version=2, error=ModelError)


@dataclass(frozen=True)
class Model:
    scorer: str  # its name
    trained: Scorer
    views: KnownViews
    seconds: float  # of normal footage learned from
    notes: list[str]
    left_out: list[dict[str, Any]]  # the `index` of each normal clip that was not learned from, and the `reason`
    provisional: bool = False  # it rests on too little, and unsorted, footage for its silence to mean much

    def save(self, path: Path) -> None:
        state, arrays = self.trained.state()
        document = {"scorer": self.scorer, "seconds": self.seconds, "notes": self.notes, "state": state}
        document |= {"left_out": self.left_out, "provisional": self.provisional}
        FORMAT.save(path, document, prefixed("scorer", arrays) | prefixed("views", self.views.state()))

    @classmethod
    def load(cls, path: Path) -> "Model":
        document, arrays = FORMAT.load(path)
        trained = scorer_class(document["scorer"]).from_state(document["state"], under("scorer", arrays))
        views = KnownViews.from_state(under("views", arrays))
        later = document.get("left_out", []), document.get("provisional", False)
        return cls(document["scorer"], trained, views, document["seconds"], document["notes"], *later)

    def summary(self) -> dict[str, Any]:
        """JSON-able facts for those who cannot load the model itself."""
        own = self.trained.summary()
        return {
            "motion_map": None,
            "motion_only": False,
            **own,
            "calibration": self.trained.calibration.to_json(),
            "seconds": self.seconds,
            "left_out": self.left_out,
            "provisional": self.provisional,
            "notes": [*self.notes, *own.get("notes", [])],
        }
