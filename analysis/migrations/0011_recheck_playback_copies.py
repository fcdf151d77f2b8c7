"""Only the file tells whether a playback copy of 0.2.0 plays in every browser, so a job looks at each."""

from typing import Any

from django.db import migrations, models

BACKGROUND = 3


def queue_rechecks(apps: Any, schema_editor: Any) -> None:
    alias, job = schema_editor.connection.alias, apps.get_model("analysis", "Job")
    clips = apps.get_model("analysis", "Clip").objects.using(alias).filter(playback="ready").order_by("-pk")
    fields = {"kind": "recheck", "queue": "media", "priority": BACKGROUND}
    jobs = (
        job(subject=f"recheck:{camera}:{clip}:", camera_id=camera, clip_id=clip, **fields)
        for camera, clip in clips.values_list("camera", "pk")
    )
    job.objects.using(alias).bulk_create(jobs, 500)


def drop_rechecks(apps: Any, schema_editor: Any) -> None:
    apps.get_model("analysis", "Job").objects.using(schema_editor.connection.alias).filter(kind="recheck").delete()


class Migration(migrations.Migration):
    dependencies = [
        ("analysis", "0010_what_old_models_learned"),
    ]

    operations = [
        migrations.AlterField(
            model_name="job",
            name="kind",
            field=models.CharField(
                choices=[
                    ("process", "Process"),
                    ("playback", "Playback"),
                    ("recheck", "Recheck"),
                    ("thumbnails", "Thumbnails"),
                    ("train", "Train"),
                    ("rescore", "Rescore"),
                    ("mend", "Mend"),
                    ("feedback", "Feedback"),
                    ("group", "Group"),
                    ("curve", "Curve"),
                    ("demo", "Demo"),
                ],
                max_length=12,
            ),
        ),
        migrations.RunPython(queue_rechecks, drop_rechecks),
    ]
