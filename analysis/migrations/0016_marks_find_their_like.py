import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("analysis", "0015_date_old_clips"),
    ]

    operations = [
        migrations.AddField(
            model_name="segment",
            name="found_by",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="analysis.segment",
            ),
        ),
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
                    ("new_view", "New View"),
                    ("rescore", "Rescore"),
                    ("mend", "Mend"),
                    ("feedback", "Feedback"),
                    ("group", "Group"),
                    ("marks", "Marks"),
                    ("search", "Search"),
                    ("date", "Date"),
                    ("curve", "Curve"),
                    ("demo", "Demo"),
                ],
                max_length=12,
            ),
        ),
        migrations.AddIndex(
            model_name="segment",
            index=models.Index(
                condition=models.Q(("found_by__isnull", False)), fields=["found_by"], name="segment_found"
            ),
        ),
    ]
