"""A summary in words, for its page and for its message."""

from urllib.parse import urlencode

from django.urls import reverse

from analysis.models.segment import gravity
from analysis.summary.facts import CameraSummary, Summary
from analysis.summary.periods import Period
from analysis.templatetags.ui import duration
from ml.events.incidents import KINDS, URGENT
from ml.video.notes import counted

# For each state of coverage: its name, and what it says of a length of time.
STATES = {
    "judged": ("Judged", "judged"),
    "partial": ("Judged in part", "judged only in part"),
    "normal": ("Marked normal", "marked normal and not searched"),
    "pending": ("Still to be judged", "still to be judged"),
    "unjudged": ("Not judged", "not judged"),
    "gap": ("No footage", "without footage"),
}


def headline(summary: Summary) -> str:
    if summary.count:
        waiting = summary.counts["unreviewed"]
        review = f"{waiting:,} still to review" if waiting else "all reviewed" if summary.count > 1 else "reviewed"
        kinds = set(summary.ranked().filter(kind__in=URGENT).order_by().values_list("kind", flat=True))
        urgent = "".join(f"{KINDS[kind]}. " for kind in sorted(kinds, key=gravity, reverse=True))
        return f"{urgent}{counted(summary.count, 'incident')}, {review}"
    if summary.all_clear:
        return "All clear"
    seconds = summary.seconds
    if seconds["judged"] or seconds["partial"]:
        return "No incidents found, but not all of the time was recorded and judged"
    if any(length for state, length in seconds.items() if state != "gap"):
        return "None of this period was judged"
    return "There is no footage of this period"


def blind_time(each: CameraSummary) -> str:
    """Empty if all was judged."""
    seconds = each.seconds
    if seconds["gap"] == sum(seconds.values()):
        return "no footage"
    return ", ".join(
        f"{duration(seconds[state])} {STATES[state][1]}"
        for state in reversed(STATES)
        if seconds[state] and state != "judged"
    )


def remarks(summary: Summary) -> list[str]:
    """What the headline leaves out."""
    lines = [f"{each.camera.name}: {blind_time(each)}." for each in summary.cameras if not each.is_wholly_judged]
    if summary.all_clear:
        lines.append("All of the period was recorded and judged, and no incident stands.")
    if count := summary.undated_clips:
        lines.append(f"{counted(count, 'clip')} of unknown time {'is' if count == 1 else 'are'} in no summary.")
    if count := summary.unreviewed_elsewhere:
        lines.append(f"From other times, {counted(count, 'incident')} still {'waits' if count == 1 else 'wait'}.")
    return lines


def period_in_words(period: Period) -> str:
    after, before = (each.astimezone(period.zone) for each in (period.after, period.before))
    return f"{after:%a} {after.day} {after:%b %H:%M} to {before:%a} {before.day} {before:%b %Y %H:%M %Z}"


def path_of(summary: Summary) -> str:
    period = summary.period
    query = {
        "after": period.after.astimezone(period.zone).isoformat(),
        "before": period.before.astimezone(period.zone).isoformat(),
        "camera": [each.camera.pk for each in summary.cameras],
    }
    return f"{reverse('summary')}?{urlencode(query, doseq=True)}"
