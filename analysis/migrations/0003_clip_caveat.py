import re
from typing import Any

from django.db import migrations, models

# 0.2.0 said these only in a clip's notes, and counted the clip as wholly judged.
CAVEATS = {
    "The file is cut short": "The file is cut short",
    "damaged frame|unreadable part": "Damaged parts were skipped",
    "not all of them are read": "Not every video track was read",
    "movement can hardly be followed": "Too few frames a second to follow movement",
    "Part of this clip does not show": "Partly not this camera's view",
}


def caveats_from_notes(apps: Any, schema_editor: Any) -> None:
    clips = apps.get_model("analysis", "Clip").objects.using(schema_editor.connection.alias)
    clips.filter(purpose="normal").update(judgement="ok")  # left over from when they were clips to review
    clips = clips.filter(purpose="review", status="done")
    clips.filter(judgement="wrong_view").update(caveat="Not this camera's view")
    clips.filter(judgement="too_short").update(caveat="Too short to judge")
    tiny = clips.alias(pixels=models.F("width") * models.F("height")).filter(pixels__lt=64 * 48)
    tiny.update(judgement="too_small", caveat="Too small to judge")
    for pk, notes in list(clips.filter(judgement="ok").values_list("pk", "reading_notes")):
        if found := [caveat for words, caveat in CAVEATS.items() if re.search(words, " ".join(notes))]:
            clips.filter(pk=pk).update(judgement="partial", caveat=". ".join(found))


def drop_new_judgements(apps: Any, schema_editor: Any) -> None:
    clips = apps.get_model("analysis", "Clip").objects.using(schema_editor.connection.alias)
    clips.filter(judgement__in=["partial", "too_small"]).update(judgement="ok")


class Migration(migrations.Migration):
    dependencies = [("analysis", "0002_sort_by_reason_and_verdict")]

    operations = [
        migrations.AddField(
            "clip",
            "caveat",
            models.TextField(blank=True, help_text="What was not judged or, of normal footage, not learned from."),
        ),
        migrations.AlterField(
            "clip",
            "judgement",
            models.CharField(
                choices=[
                    ("ok", "Ok"),
                    ("partial", "Partial"),
                    ("wrong_view", "Wrong View"),
                    ("too_short", "Too Short"),
                    ("too_small", "Too Small"),
                ],
                default="ok",
                max_length=20,
            ),
        ),
        migrations.RunPython(caveats_from_notes, drop_new_judgements),
    ]
