"""The graph of a stretch of a clip, to draw over its picture. Nothing here loads torch."""

from pathlib import Path
from typing import Any

import numpy as np

from ml.formats.features import Features
from ml.scorers.graph.footage import Stretch


def overlay(features_path: Path, first_frame: int, last_frame: int) -> list[dict[str, Any]]:
    """The nodes, in displayed pixels, and the signed edges of each analysed frame. Ids last through time."""
    from ml.scorers.graph.edges import neighbours_of, signed_edges  # SciPy is slow to load, and few pages need it

    features = Features(features_path)
    if features.kind != "tracks":
        return []
    stretch = Stretch.read(features, first_frame, last_frame)
    facts, tracks = features.facts, stretch.tracks
    graphs = {frame: {"frame": frame, "nodes": [], "edges": []} for frame in stretch.frames.tolist()}
    frame, ids = tracks.frame.tolist(), tracks.id.tolist()
    for row, (x, y, w, h) in enumerate(tracks.pixel_boxes(facts.width, facts.height).tolist()):
        graphs[frame[row]]["nodes"].append({"id": ids[row], "x": x, "y": y, "w": w, "h": h})

    edges, signs = signed_edges(neighbours_of(tracks)[0], tracks.velocity)
    pairs, once = np.unique(np.sort(edges, axis=0), axis=1, return_index=True)
    for (one, other), sign in zip(pairs.T.tolist(), signs[once].tolist(), strict=True):
        graphs[frame[one]]["edges"].append([ids[one], ids[other], round(sign, 2)])
    return list(graphs.values())
