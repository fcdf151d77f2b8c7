"""Learning from unsorted footage.

found   a labelled set's normal and test clips as one pile: what is found in it, and what else is flagged
hour    the CPU time of learning from an hour of the set, which is the most that a camera keeps
many    what a pile of 50,000 one-minute clips costs the queue, and choosing its sample
"""

import time
from datetime import timedelta
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.dating import FIRST, timed
from benchmarks.exports import set_parser
from ml import pipeline
from ml.evaluation.metrics import measure
from ml.evaluation.sets import open_set
from ml.evaluation.truth import Truth
from ml.formats.features import Features
from tests.stack import Site

CLIPS, ARRIVALS = 50_000, 100


def found(folder: Path, scratch: Path) -> None:

    labelled = open_set(folder)
    features = _features([*labelled.train, *labelled.test], scratch)
    model = pipeline.train(features, unsorted=set(features))
    results = [pipeline.rescore(path, model) for path in features]
    figures = measure(results, [*(Truth(clip.stem) for clip in labelled.train), *labelled.truths])
    print({name: figures[name] for name in ("incidents", "incidents_found", "false_alarms")}, f"{model.seconds:.0f} s")


def hour(folder: Path, scratch: Path) -> None:

    features, seconds = [], 0.0
    for path in cycle(_features(open_set(folder).train, scratch)):
        features.append(path)
        if (seconds := seconds + Features(path).facts.footage_seconds) >= 3600:
            break
    began = time.process_time()
    pipeline.train(features, unsorted=set(features))
    print(f"{time.process_time() - began:.1f} CPU s for {len(features)} excerpts, loading the libraries included")


def many(_: Path, scratch: Path) -> None:
    site = Site(scratch / "data")
    site.manage("token", "admin")  # makes the database
    print(site.shell("from benchmarks.pile import in_site; in_site()"))


def in_site() -> None:
    from django.db import transaction
    from django.utils import timezone

    from analysis.models import Camera, Clip, Job
    from analysis.queue import order, states
    from analysis.selectors.learning import groups_to_sample, unsorted_clips
    from analysis.services import piles

    camera = Camera.objects.create(name="Gate")
    starts = (FIRST + timedelta(minutes=minute) for minute in range(CLIPS))
    clips = Clip.objects.bulk_create(Clip(camera=camera, sha256=str(at), size=10**6, recorded_at=at) for at in starts)
    held = {"camera": camera, "kind": "process", "queue": "scoring", "awaits_model_until": timezone.now()}
    Job.objects.bulk_create(Job(clip=clip, subject=str(clip.pk), **held) for clip in clips)
    with transaction.atomic():
        piles.clip_came(camera, clips[0])
    for when in ("while its training waits", "while it runs"):
        with timed(f"a clip that arrives {when}", ARRIVALS):
            for clip in clips[:ARRIVALS]:
                with transaction.atomic():
                    piles.clip_came(camera, clip)
        camera.jobs.filter(kind="train").update(status="running")
        piles.note_pile(camera, clips[-1], size=CLIPS * 10**6, seconds=CLIPS * 60)
    with timed("an idle worker's look for work, with every clip held", 5):
        for _ in range(5):
            assert order.next_job(["scoring"], states.ANY) is None
    with timed("choosing the sample"):
        list(groups_to_sample(unsorted_clips(camera)))


def _features(clips: list[Path], scratch: Path) -> list[Path]:

    paths = [scratch / str(number) for number in range(len(clips))]
    for clip, path in zip(clips, paths, strict=True):
        pipeline.extract(clip, path)
    return paths


def main() -> None:
    parser, parts = set_parser(__doc__), {part.__name__: part for part in (found, hour, many)}
    parser.add_argument("part", choices=parts)
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        parts[arguments.part](arguments.set, Path(scratch))


if __name__ == "__main__":
    main()
