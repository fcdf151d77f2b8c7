"""The default scorer: a graph network over the tracks in each frame."""
