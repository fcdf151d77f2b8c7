"""Gives each segment its incident. Segments with different verdicts stay apart, so no verdict changes."""

from typing import Any

from django.db import migrations
from django.db.models import OuterRef, Subquery

from analysis.selectors.joining import join, segment_parts, summary


def join_segments(apps: Any, schema_editor: Any) -> None:
    alias, incident = schema_editor.connection.alias, apps.get_model("analysis", "Incident")
    every = apps.get_model("analysis", "Segment").objects.using(alias)
    for camera in list(every.values_list("camera", flat=True).distinct()):
        segments = every.filter(camera=camera)
        groups = join(segment_parts(segments), None)
        rows = [incident(camera_id=camera, **summary(members)) for members in groups]
        for row in rows:  # whatever was to be told of them has been
            row.alerted_gravity = {"person_down": 2, "left_object": 1}.get(row.kind, 0)
        incident.objects.using(alias).bulk_create(rows, batch_size=1000)
        segments.update(incident=Subquery(incident.objects.filter(lead=OuterRef("pk")).values("pk")[:1]))
        for row, members in zip(rows, groups, strict=True):
            for part in members:
                if part.id != row.lead_id:
                    every.filter(pk=part.id).update(incident=row)


class Migration(migrations.Migration):
    dependencies = [("analysis", "0019_incidents")]

    operations = [migrations.RunPython(join_segments, migrations.RunPython.noop)]
