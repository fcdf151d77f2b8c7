from typing import Any

from django.db import migrations, models

# 0.2.0 said these only in a clip's notes, and counted the clip as wholly judged.
CAVEATS = {
    "The file is cut short": "cut short",
    "Part of this clip does not show this camera's view": "partly not this camera's view",
    "movement can hardly be followed": "low frame rate",
}


def caveats_from_notes(apps: Any, schema_editor: Any) -> None:
    clips = apps.get_model("analysis", "Clip").objects.using(schema_editor.connection.alias)
    judged = clips.filter(purpose="review", judgement="ok").exclude(reading_notes=[])
    for pk, notes in list(judged.values_list("pk", "reading_notes")):
        if found := [caveat for words, caveat in CAVEATS.items() if any(words in note for note in notes)]:
            clips.filter(pk=pk).update(judgement="partial", caveat=", ".join(found).capitalize())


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
        migrations.RunPython(caveats_from_notes, migrations.RunPython.noop),
    ]
