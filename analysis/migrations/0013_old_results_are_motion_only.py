"""0.2.0 had no appearance model. Its results now say so, and its cameras are due to learn and judge again."""

from typing import Any

from django.db import migrations
from django.db.models import F, Q, TextField, Value
from django.db.models.functions import Concat

MOTION_ONLY = "Motion only"


def mark(apps: Any, schema_editor: Any) -> None:
    def rows(model: str) -> Any:
        return apps.get_model("analysis", model).objects.using(schema_editor.connection.alias)

    rows("Segment").update(urgency=F("peak"))
    # Without a model, the graph scorer judged each clip against itself.
    cameras = rows("Camera").filter(Q(model=None) | Q(model__scorer="graph"), pk__in=rows("Clip").values("camera"))
    cameras.update(renewal="now")
    judged = rows("Clip").filter(
        camera__renewal="now", purpose="review", status="done", judgement__in=["ok", "partial"]
    )
    unmarked = judged.exclude(caveat__contains=MOTION_ONLY)
    unmarked.exclude(caveat="").update(caveat=Concat("caveat", Value(f". {MOTION_ONLY}"), output_field=TextField()))
    unmarked.update(caveat=MOTION_ONLY)


class Migration(migrations.Migration):
    dependencies = [("analysis", "0012_labels_urgency_and_views")]

    operations = [migrations.RunPython(mark, migrations.RunPython.noop)]
