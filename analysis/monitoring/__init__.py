"""How the workers and their queues are doing."""
