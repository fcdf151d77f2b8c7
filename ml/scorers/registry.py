"""From a scorer's name to its code, which is imported only when asked for: most of it loads torch."""

from functools import cache
from pkgutil import resolve_name

from ml.runtime.errors import ModelError
from ml.runtime.imports import collector_paused, put_off
from ml.scorers.base import Scorer
from ml.scorers.names import SCORERS
from ml.tracking.base import Extractor

_SCORER_CLASSES = {
    "graph": "ml.scorers.graph.scorer:GraphScorer",
    "graph-lstm": "ml.scorers.volumes.graph_lstm:GraphLstmScorer",
    "stacked-ae": "ml.scorers.volumes.stacked_ae:StackedScorer",
    "pca": "ml.scorers.volumes.pca:PcaScorer",
}
_EXTRACTOR_CLASSES = {
    "tracks": "ml.tracking.extractor:TrackExtractor",
    "volumes": "ml.scorers.volumes.extractor:VolumeExtractor",
}


def features_kind(scorer: str) -> str:
    if scorer not in SCORERS:
        raise ModelError(f"There is no scorer called {scorer}; choose one of {', '.join(SCORERS)}.")
    return SCORERS[scorer]


@cache
def scorer_class(scorer: str) -> type[Scorer]:
    features_kind(scorer)
    # PyTorch Geometric would load torch's compiler and its own data sets, which take as long as torch itself.
    with collector_paused(), put_off("torch._dynamo", "torch_geometric.datasets"):
        return resolve_name(_SCORER_CLASSES[scorer])


def extractor_class(scorer: str) -> type[Extractor]:
    return resolve_name(_EXTRACTOR_CLASSES[features_kind(scorer)])
