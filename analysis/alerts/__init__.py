"""Telling the outside about alarms, clips and verdicts."""
