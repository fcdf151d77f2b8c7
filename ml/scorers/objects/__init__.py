"""Whole objects in stills: what the odd tracks are, what stands still, and whether that is odd."""
