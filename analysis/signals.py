"""Things worth telling the outside. Each is sent inside the transaction that makes it true."""

from django.dispatch import Signal

alarms_raised = Signal()  # clip, segments: flagged for the first time or newly urgent, and not quieted
incident_sighted = Signal()  # incident: a live camera has opened it, or seen more of it
clip_finished = Signal()  # clip: done or failed
verdicts_changed = Signal()  # incidents, user: given, changed or taken back; `removed` if their leads, marks, go
fell_silent = Signal()  # camera (locked), cause, since, trouble: its source stopped, froze or was covered
came_back = Signal()  # camera (locked), and the cause and since of the silence that has ended
training_stopped = Signal()  # camera (locked), cancelled: a training failed, or a person cancelled it
