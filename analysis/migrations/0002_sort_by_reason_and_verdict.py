import django.db.models.functions.text
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("analysis", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddIndex(
            model_name="segment",
            index=models.Index(
                django.db.models.functions.text.Lower("kind"),
                models.F("id"),
                models.F("verdict"),
                models.F("quieted_by"),
                models.F("camera"),
                models.F("kind"),
                models.F("length"),
                models.F("start"),
                models.F("peak"),
                models.F("recorded_at"),
                name="queue_by_kind",
            ),
        ),
        migrations.AddIndex(
            model_name="segment",
            index=models.Index(
                django.db.models.functions.text.Lower("verdict"),
                models.F("id"),
                models.F("verdict"),
                models.F("quieted_by"),
                models.F("camera"),
                models.F("kind"),
                models.F("length"),
                models.F("start"),
                models.F("peak"),
                models.F("recorded_at"),
                name="queue_by_verdict",
            ),
        ),
    ]
