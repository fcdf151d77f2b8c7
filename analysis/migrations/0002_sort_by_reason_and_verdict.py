from django.db import migrations, models
from django.db.models.functions import Lower

COVERED = ("id", "verdict", "quieted_by", "camera", "kind", "length", "start", "peak", "recorded_at")


class Migration(migrations.Migration):
    dependencies = [("analysis", "0001_initial")]

    operations = [
        migrations.AddIndex("segment", models.Index(Lower(column), *COVERED, name=f"queue_by_{column}"))
        for column in ("kind", "verdict")
    ]
