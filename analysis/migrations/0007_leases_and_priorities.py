from django.apps.registry import Apps
from django.db import migrations, models


def resume_what_met_a_full_disk(apps: Apps, _: object) -> None:
    failed = apps.get_model("analysis", "Job").objects.filter(status="failed")
    failed.filter(error__startswith="The server's disk is full").update(resume_at=models.F("finished_at"))


class Migration(migrations.Migration):
    dependencies = [
        ("analysis", "0006_removal"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="job",
            name="analysis_jo_status_a62792_idx",
        ),
        migrations.RenameField(
            model_name="job",
            old_name="heartbeat_at",
            new_name="leased_until",
        ),
        migrations.RemoveField(
            model_name="job",
            name="can_wait",
        ),
        migrations.AddField(
            model_name="destination",
            name="claim",
            field=models.UUIDField(null=True),
        ),
        migrations.AddField(
            model_name="job",
            name="awaits_model_until",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="job",
            name="priority",
            field=models.PositiveSmallIntegerField(
                choices=[(0, "Awaited"), (1, "Soon"), (2, "Normal"), (3, "Background")], default=2
            ),
        ),
        migrations.AddField(
            model_name="job",
            name="resume_at",
            field=models.DateTimeField(
                help_text="It met a full disk, and resumes from then if there is room.", null=True
            ),
        ),
        migrations.AlterField(
            model_name="destination",
            name="leased_until",
            field=models.DateTimeField(null=True),
        ),
        migrations.AlterField(
            model_name="job",
            name="kind",
            field=models.CharField(
                choices=[
                    ("process", "Process"),
                    ("playback", "Playback"),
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
        migrations.AddIndex(
            model_name="job",
            index=models.Index(
                fields=["status", "queue", "camera", "priority", "id"], name="analysis_jo_status_27c17e_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["camera", "queue", "started_at"], name="analysis_jo_camera__2bf08e_idx"),
        ),
        migrations.RunPython(resume_what_met_a_full_disk, migrations.RunPython.noop),
    ]
