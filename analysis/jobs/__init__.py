"""Background work: the queue in the database, the worker that drains it, and what each job does."""
