"""Workers, queues and jobs."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from analysis.access import require_administrator
from analysis.api.jobs import JobFilter
from analysis.models import Camera, Job
from analysis.monitoring.status import site_status
from analysis.pages.team.listing import newest_first
from ml.appearance import weights

KINDS: dict[str, str] = {
    Job.Kind.PROCESS: "Read a clip",
    Job.Kind.PLAYBACK: "Make a playback copy",
    Job.Kind.RECHECK: "Check an old playback copy",
    Job.Kind.THUMBNAILS: "Make thumbnails",
    Job.Kind.TRAIN: "Train",
    Job.Kind.REFRESH: "Learn from recent footage",
    Job.Kind.NEW_VIEW: "Learn a new view",
    Job.Kind.RESCORE: "Score past clips again",
    Job.Kind.FEEDBACK: "Put verdicts in force",
    Job.Kind.DATE: "Correct recording times",
    Job.Kind.GROUP: "Group like segments",
    Job.Kind.MARKS: "Measure a marked incident",
    Job.Kind.SEARCH: "Look for what was marked",
    Job.Kind.INDEX: "Make footage searchable",
    Job.Kind.CURVE: "Compare a scorer",
    Job.Kind.DEMO: "Draw the demo",
    Job.Kind.EVIDENCE: "Export evidence",
    Job.Kind.MEND: "Make lost files again",
}


def status_page(request: HttpRequest) -> HttpResponse:
    require_administrator(request.user)
    status = site_status()
    listing = newest_first(request, Job.objects.prefetch_related("camera", "clip"), JobFilter)
    context = {
        "status": status,
        "weights": weights,
        "motion_only": Camera.objects.filter(renewal=Camera.Renewal.WITH_WEIGHTS).exists(),
        "live_workers": sum(worker.alive and not worker.standby for worker in status.workers),
        "waiting": sum(queue.waiting for queue in status.queues),
        "unserved": [queue.name for queue in status.queues if not queue.workers],
        "workers": [(worker, worker.job and _title(worker.job)) for worker in status.workers],
        "listing": listing,
        "jobs": [(job, _title(job)) for job in listing.rows],
        "job_statuses": Job.Status.choices,
    }
    return render(request, "team/status.html", context)


def _title(job: Job) -> str:
    return KINDS.get(job.kind) or job.get_kind_display()
