import random
from contextlib import contextmanager

from analysis import signals
from analysis.models import Segment
from tests.results import VAN, rescored, scored_clip

REVIEWED = ("pk", "first_frame", "last_frame", "start", "end", "verdict", "note", "verdict_by", "verdict_at")


def spans(clip):
    return list(clip.segments.order_by("first_frame", "pk").values_list("first_frame", "last_frame", "verdict"))


def confirm(client, segment):
    assert client.put(f"/api/v1/segments/{segment.pk}/verdict/", {"verdict": "confirmed"}).status_code == 200


@contextmanager
def alarms_heard():
    heard = []

    def listen(segments, **_):
        heard.extend(segment.first_frame for segment in segments)

    signals.alarms_raised.connect(listen)
    yield heard
    signals.alarms_raised.disconnect(listen)


def test_a_waiting_segment_keeps_its_id_while_an_alarm_overlaps_it(camera):
    clip = scored_clip(camera, (10, 40), (100, 140))
    kept = clip.segments.get(first_frame=10)
    rescored(clip, (15, 45), (300, 310))
    assert spans(clip) == [(15, 45, ""), (300, 310, "")]
    assert clip.segments.get(first_frame=15).pk == kept.pk


def test_an_alarm_that_was_reviewed_is_not_queued_again_unless_it_holds_something_unseen(camera, reviewer):
    clip = scored_clip(camera, (10, 40))
    confirm(reviewer, clip.segments.get())
    assert spans(rescored(clip, (5, 45))) == [(10, 40, "confirmed")]
    assert spans(rescored(clip)) == [(10, 40, "confirmed")]
    assert spans(rescored(clip, (10, 300))) == [(10, 40, "confirmed"), (10, 300, "")]


def test_trimmed_edges_survive_rescoring(camera, reviewer):
    clip = scored_clip(camera, (100, 400))
    reviewer.patch(f"/api/v1/segments/{clip.segments.get().pk}/", {"start": 20, "end": 22})
    assert spans(rescored(clip, (100, 400))) == [(200, 219, "")]


def test_only_a_first_result_and_the_first_real_one_raise_alarms(camera):
    with alarms_heard() as heard:
        clip = scored_clip(camera, (10, 40), provisional=True)
        rescored(clip, (12, 40), (100, 140))
        rescored(clip, (12, 40), (100, 140), (200, 240))
    assert heard == [10, 100]


def test_a_quieted_segment_raises_no_alarm(camera, reviewer):
    dismissed = scored_clip(camera, (10, 40)).segments.get()
    reviewer.put(f"/api/v1/segments/{dismissed.pk}/verdict/", {"verdict": "false_alarm"})
    with alarms_heard() as heard:
        scored_clip(camera, (50, 90), (200, 240, VAN))
    assert heard == [200]


def test_no_run_of_results_moves_a_verdict_or_hides_an_alarm(camera, reviewer):
    rng, clip = random.Random(0), scored_clip(camera)
    for _ in range(25):
        edges = sorted(rng.sample(range(600), 2 * rng.randrange(6)))
        alarms = list(zip(edges[::2], edges[1::2], strict=True))
        judged = clip.segments.exclude(verdict="").order_by("pk").values_list(*REVIEWED)
        before = list(judged.all())

        rescored(clip, *alarms)

        assert list(judged.all()) == before
        waiting = list(clip.segments.filter(verdict=""))
        assert {(each.first_frame, each.last_frame) for each in waiting} <= set(alarms)
        for first, last in alarms:
            assert Segment.objects.filter(first_frame__lte=last, last_frame__gte=first).exists()
        if waiting and rng.random() < 0.4:
            confirm(reviewer, rng.choice(waiting))


def test_removing_a_mark_brings_back_the_alarm_that_it_stood_in_for(camera, reviewer):
    clip = scored_clip(camera)
    mark = reviewer.post("/api/v1/segments/", {"clip": clip.pk, "start": 1, "end": 4}).json()
    assert spans(rescored(clip, (10, 40))) == [(10, 39, "confirmed")]
    reviewer.delete(f"/api/v1/segments/{mark['id']}/")
    assert spans(clip) == [(10, 40, "")]
