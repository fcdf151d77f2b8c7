from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("analysis", "0004_delivery_index"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="job",
            name="analysis_jo_status_4c09ee_idx",
        ),
        migrations.AddField(
            model_name="job",
            name="can_wait",
            field=models.BooleanField(default=False, help_text="It goes after the others of its queue."),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["status", "queue", "can_wait"], name="analysis_jo_status_a62792_idx"),
        ),
    ]
