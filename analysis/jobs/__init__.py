"""Workers: what drains the job queue, and what each kind of job does."""
