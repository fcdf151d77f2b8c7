"""Measures a scorer on labelled footage, through the same pipeline that users run."""
