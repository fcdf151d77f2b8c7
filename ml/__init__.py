"""Video in, scores out. A library: nothing here imports Django, Celery or Channels."""
