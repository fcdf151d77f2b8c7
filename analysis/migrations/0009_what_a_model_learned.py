import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("analysis", "0008_delivery_reached"),
    ]

    operations = [
        migrations.AddField(
            model_name="camera",
            name="awaits_rescoring",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="modelversion",
            name="zones",
            field=models.JSONField(default=list, help_text="The camera's, when it was trained."),
        ),
        migrations.CreateModel(
            name="TrainingClip",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("sha256", models.CharField(max_length=64)),
                ("left_out", models.TextField(blank=True, help_text="Why the model did not learn from it.")),
                (
                    "model",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="footage",
                        to="analysis.modelversion",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("model", "sha256"), name="training_clip_is_listed_once")
                ],
            },
        ),
    ]
