"""The domain: cameras, clips, segments, verdicts and the jobs that work on them."""
