"""The scorers that rebuild volumes of ten frames, and flag what they rebuild badly."""
