"""The groups of 0.2.0 went by another likeness. A false alarm now quiets its group, so they are formed again."""

from typing import Any

from django.db import migrations


def regroup(apps: Any, schema_editor: Any) -> None:
    alias, job = schema_editor.connection.alias, apps.get_model("analysis", "Job")
    segments = apps.get_model("analysis", "Segment").objects.using(alias).filter(signature__isnull=False)
    segments.update(group=None)
    for camera in list(segments.values_list("camera", flat=True).distinct()):
        fields = {"kind": "feedback", "queue": "quick", "camera_id": camera}
        job.objects.using(alias).get_or_create(subject=f"feedback:{camera}::", status="queued", defaults=fields)


class Migration(migrations.Migration):
    dependencies = [("analysis", "0016_marks_find_their_like")]

    operations = [migrations.RunPython(regroup, migrations.RunPython.noop)]
