"""The columns of work that one worker at a time may do. The rules are in analysis.queue.leases."""

from django.db import models


class Leased(models.Model):
    # New each time the work is taken. A worker writes only while the row still holds the claim that it took.
    claim = models.UUIDField(null=True)
    leased_until = models.DateTimeField(null=True)

    class Meta:
        abstract = True
