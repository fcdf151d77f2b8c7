"""Footage as recorders and phones write it, turned into frames with trustworthy times, and back into playable video."""
