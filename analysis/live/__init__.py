"""Live cameras, on the workers that score.

`keeper` leases them. For each, `recorder` writes packets to disk as they come and `watcher` scores them, on a thread
apiece, so that neither waits for the other or for another camera. `filing` makes clips of the closed files.
"""
