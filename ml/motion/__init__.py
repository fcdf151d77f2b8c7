"""From frames to movers, knowing nothing of any model. Nothing here loads torch."""
