"""A zip to hand on. `plan` says what goes in, `requests` queues and clears them, and a worker calls `packing`."""
