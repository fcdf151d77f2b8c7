"""What each kind of job does. A module is imported only by the workers that run its jobs."""
