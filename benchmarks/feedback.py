"""What verdicts quiet and what marks find, on clips that they were not given on, and how quickly at scale.

python -m benchmarks.feedback [cyclists] [false-alarms] [marks] [scale] [--turns 11]
"""

import argparse
import time
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.exports import FOOTAGE
from benchmarks.seeding import give_incidents
from ml import pipeline
from ml.evaluation.sets import open_set
from ml.events.likeness import group_alike
from ml.events.marks import find_alike, signature_of_mark
from ml.events.signature import OddTrack, packed, signature_of, tracks_of
from ml.formats.result import Segment
from tests.stack import Site

PARTS = ("cyclists", "false-alarms", "marks", "scale")
DISMISSALS = 10
SEGMENTS = 100_000
# Model-labelled, from pictures of each segment's tracks.
PED2 = {
    "dismissed cyclists": (1, 2, 5, 6),
    "other cyclists": (3, 9, 10),
    "the van": (4,),
    "skateboarders": (7, 8, 11, 12),
}
MARKS = {"ped2": ("Test002", "Test004", "Test012"), "ped1": ("Test003", "Test021", "Test027")}

Alarm = tuple[str, Segment]  # with its clip's name
scratch = TemporaryDirectory()


@cache
def features(clip: Path) -> Path:
    path = Path(scratch.name, "-".join(clip.parts[-3:]))
    pipeline.extract(clip, path)
    return path


def alarms_in(clips: Iterable[Path], model: pipeline.Model) -> list[Alarm]:
    return [(clip.stem, each) for clip in clips for each in pipeline.rescore(features(clip), model).segments]


def cyclists_are_allowed(ped2: Path) -> None:
    labelled = open_set(ped2)
    alarms = alarms_in(labelled.test, pipeline.train([features(clip) for clip in labelled.train]))
    numbers = [int(name[-3:]) for name, _ in alarms]
    groups = group_alike([segment.signature for _, segment in alarms])
    dismissed = {group for number, group in zip(numbers, groups, strict=True) if number in PED2["dismissed cyclists"]}
    print("Cyclists are allowed here (ped2)")
    for what, clips in PED2.items():
        own = [at for at, number in enumerate(numbers) if number in clips]
        print(f"  {what}: {sum(groups[at] not in dismissed for at in own)} of {len(own)} segments still wait")
        for at in own:
            labels = [track.label for track in tracks_of(alarms[at][1].signature)]
            print(f"    {alarms[at][0]}, in the group of {alarms[groups[at]][0]}: {labels}")


def too_little_training(ped1: Path, turn: int) -> list[int]:
    """Learn from 3 clips and dismiss the alarms of the next 15. Each turn starts three clips further on.

    Gives the false alarms on the other 16 and the incidents found in the test clips, each before and after.
    """
    labelled = open_set(ped1)
    clips = [*labelled.train[3 * turn :], *labelled.train[: 3 * turn]]
    model = pipeline.train([features(clip) for clip in clips[:3]])
    reviewed, normal, tests = (alarms_in(some, model) for some in (clips[3:18], clips[18:], labelled.test))
    groups = group_alike([segment.signature for _, segment in (*reviewed, *normal, *tests)])
    from_the_top = sorted(range(len(reviewed)), key=lambda at: -reviewed[at][1].peak)
    dismissed = list(dict.fromkeys(groups[at] for at in from_the_top))[:DISMISSALS]

    def kept(alarms: list[Alarm], first: int) -> list[Alarm]:
        return [alarm for at, alarm in enumerate(alarms, first) if groups[at] not in dismissed]

    def found(alarms: list[Alarm]) -> int:
        return sum(
            any(name == truth.name and it.first_frame <= last and it.last_frame >= first for name, it in alarms)
            for truth in labelled.truths
            for first, last in truth.incidents
        )

    counts = [len(normal), len(kept(normal, len(reviewed))), found(tests), found(kept(tests, len(reviewed + normal)))]
    report(f"Too little training (ped1, from {clips[0].stem} on; {len(dismissed)} dismissed)", counts)
    for group in dismissed:
        everyone = zip((*reviewed, *normal, *tests), groups, strict=True)
        members = [(name, segment) for (name, segment), its in everyone if its == group]
        print(f"  dismissed “{members[0][1].reason}”, which covers", *(name for name, _ in members))
    return counts


def report(title: str, counts: Sequence[float]) -> None:
    print("{}: false alarms {:.3g} -> {:.3g}; incidents found {:.3g} -> {:.3g}".format(title, *counts), flush=True)


def marks_find_their_like(folder: Path) -> None:
    """Marks labelled incidents, as if the scorer had missed them. Half of the normal clips are kept from training."""
    labelled = open_set(folder)
    normal, held_out = [features(clip) for clip in labelled.train[::2]], labelled.train[1::2]
    model, truths = pipeline.train(normal), dict(zip(labelled.test, labelled.truths, strict=True))
    for marked in (clip for clip in labelled.test if clip.stem in MARKS[labelled.name]):
        signature = signature_of_mark(features(marked), *truths[marked].incidents[0], model, normal, ())
        others = [clip for clip in (*labelled.test, *held_out) if clip != marked and signature]
        began = time.process_time()
        names = [clip.stem for clip in others if signature and find_alike(features(clip), [signature], model, ())]
        seconds = (time.process_time() - began) / max(len(others), 1)
        labels = [f"{track.label} ({track.kind})" for track in tracks_of(signature)]
        print(f"A mark in {labelled.name} {marked.stem}, {labels}, finds {names}; {seconds:.2f} CPU s a clip")


def at_scale() -> None:
    """Runs inside a site. The segments hold one or two random tracks, of the spread seen on UCSD."""
    from django.utils import timezone

    from analysis import models
    from analysis.jobs.runner import run_pending
    from analysis.queue.scheduling import enqueue
    from analysis.services import feedback

    rng, now = np.random.default_rng(0), timezone.now()
    camera = models.Camera.objects.create(name="Busy")
    clip = models.Clip.objects.create(camera=camera, name="clip", sha256="0", size=1)

    def track() -> OddTrack:
        kind, label = str(rng.choice(["speed", "speed", "place"])), rng.choice(np.array([None, "person", "cyclist"]))
        cues = rng.normal((0.8, 0.5, 0.2), 0.4)
        return OddTrack(kind, *rng.random(5).tolist(), *cues.tolist(), label, packed(1 + rng.normal(0, 0.3, 128)))

    def row() -> models.Segment:
        zeros = dict.fromkeys(("first_frame", "last_frame", "start", "end", "length", "peak_frame", "peak_time"), 0)
        signature = signature_of(track() for _ in range(1 + (rng.random() < 0.3)))
        return models.Segment(clip=clip, camera=camera, peak=rng.random(), signature=signature, **zeros)

    def timed(title: str, kind: str) -> None:
        began = time.process_time()
        enqueue(kind, camera_id=camera.pk)
        run_pending()
        print(f"  {title}: {time.process_time() - began:.2f} CPU s")

    models.Segment.objects.bulk_create((row() for _ in range(SEGMENTS)), 2000)
    give_incidents()
    timed(f"Grouping {SEGMENTS:,} segments anew", models.Job.Kind.GROUP)
    print(f"  They form {camera.segments.values('group').distinct().count():,} groups")
    row().save()
    timed("Grouping one more", models.Job.Kind.GROUP)
    for verdict, ids in (models.Verdict.FALSE_ALARM, range(1, 11)), (models.Verdict.CONFIRMED, range(11, 211)):
        camera.segments.filter(pk__in=ids).update(verdict=verdict, verdict_at=now, quieted_by=None)
        timed(f"{len(ids)} verdicts of “{verdict.label}”", models.Job.Kind.FEEDBACK)
        print(f"  {camera.segments.exclude(quieted_by=None).count():,} are quieted")
    began = time.process_time()
    feedback.quieters(clip, [row().signature])
    print(f"  Trying a new alarm on the verdicts: {time.process_time() - began:.2f} CPU s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; all by default")
    parser.add_argument("--footage", type=Path, default=FOOTAGE, help="holds the sets ped1 and ped2")
    parser.add_argument("--turns", type=int, default=1, choices=range(1, 12), help="choices of ped1's training clips")
    arguments = parser.parse_args()
    parts = arguments.parts or PARTS
    if "cyclists" in parts:
        cyclists_are_allowed(arguments.footage / "ped2")
    if "false-alarms" in parts:
        turns = [too_little_training(arguments.footage / "ped1", turn) for turn in range(arguments.turns)]
        report(f"The mean of {len(turns)} turns", np.mean(turns, axis=0))
    for name in MARKS if "marks" in parts else ():
        marks_find_their_like(arguments.footage / name)
    if "scale" in parts:
        site = Site(Path(scratch.name, "data"))
        site.manage("migrate")
        print(site.shell("from benchmarks.feedback import at_scale; at_scale()"))


if __name__ == "__main__":
    main()
