"""The scorers by name, for those who must list them without loading torch."""

DEFAULT_SCORER = "graph"

# Each scorer, with the kind of features that it reads. Scorers of one kind share a clip's features file.
SCORERS = {"graph": "tracks", "graph-lstm": "volumes", "stacked-ae": "volumes", "pca": "volumes"}
