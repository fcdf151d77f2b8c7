"""For benchmarks that fill the tables in bulk. It runs inside the site."""

from importlib import import_module
from types import SimpleNamespace


def give_incidents() -> None:
    """Make all segments' incidents anew, as an upgrade does."""
    from django.apps import apps
    from django.db import connection, transaction

    from analysis.models import Incident

    migration = import_module("analysis.migrations.0020_incidents_of_old_segments")
    with transaction.atomic():
        Incident.objects.all().delete()
        migration.join_segments(apps, SimpleNamespace(connection=connection))
