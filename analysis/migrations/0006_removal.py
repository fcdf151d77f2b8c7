from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def note_moved_clips(apps: Any, schema_editor: Any) -> None:
    """The audit trail tells which clips changed purpose. Of a deleted clip it holds no checksum."""
    events, clips, removals = (
        apps.get_model("analysis", name).objects.using(schema_editor.connection.alias)
        for name in ("AuditEvent", "Clip", "Removal")
    )
    for event in events.filter(action="clip.changed", details__has_key="purpose"):
        before, after = event.details["purpose"]
        for clip in clips.filter(camera_id=event.camera_id, name=event.target, purpose=after):
            removals.get_or_create(camera_id=clip.camera_id, sha256=clip.sha256, purpose=before)


class Migration(migrations.Migration):
    dependencies = [
        ("analysis", "0005_camera_names_fold_unicode"),
    ]

    operations = [
        migrations.CreateModel(
            name="Removal",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("sha256", models.CharField(max_length=64)),
                ("purpose", models.CharField(choices=[("review", "Review"), ("normal", "Normal")], max_length=10)),
                (
                    "camera",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="removals", to="analysis.camera"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("camera", "sha256", "purpose"), name="removal_is_noted_once")
                ],
            },
        ),
        migrations.RunPython(note_moved_clips, migrations.RunPython.noop),
    ]
