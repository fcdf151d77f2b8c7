import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("analysis", "0002_alerts"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="segment",
            name="analysis_se_camera__ce2425_idx",
        ),
        migrations.AlterField(
            model_name="segment",
            name="camera",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="segments",
                to="analysis.camera",
            ),
        ),
        migrations.AlterField(
            model_name="segment",
            name="clip",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="segments", to="analysis.clip"
            ),
        ),
        migrations.AddIndex(
            model_name="segment",
            index=models.Index(fields=["clip", "verdict", "quieted_by"], name="analysis_se_clip_id_d50383_idx"),
        ),
        migrations.AddIndex(
            model_name="segment",
            index=models.Index(
                fields=["camera", "verdict", "quieted_by", "kind", "length", "start", "peak", "recorded_at"],
                name="queue_by_camera",
            ),
        ),
        migrations.AddIndex(
            model_name="segment",
            index=models.Index(
                fields=["peak", "id", "verdict", "quieted_by", "camera", "kind", "length", "start", "recorded_at"],
                name="queue_by_peak",
            ),
        ),
        migrations.AddIndex(
            model_name="segment",
            index=models.Index(
                fields=["length", "id", "verdict", "quieted_by", "camera", "kind", "start", "peak", "recorded_at"],
                name="queue_by_length",
            ),
        ),
        migrations.AddIndex(
            model_name="segment",
            index=models.Index(
                fields=["recorded_at", "id", "verdict", "quieted_by", "camera", "kind", "length", "start", "peak"],
                name="queue_by_recorded_at",
            ),
        ),
    ]
