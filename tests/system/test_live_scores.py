"""What a clip's socket sends, with the real broker and worker."""

import json

import pytest
from websockets.sync.client import connect

from tests.clips import fast_mover, walkway


def listen(stack, clip, *, until):
    """Everything sent up to and including the message for which `until` holds."""
    heard = []
    address = f"ws://127.0.0.1:{stack.port}/ws/clips/{clip}/"
    with connect(address, additional_headers=stack.admin.headers, proxy=None) as socket:
        while not (heard and isinstance(heard[-1], dict) and until(heard[-1])):
            message = socket.recv(timeout=120)
            heard.append(json.loads(message) if isinstance(message, str) else message)
    return heard


def is_over(message):
    return message.get("status") in ("done", "failed")


def curve_of(heard):
    times, scores = [], []
    for message in heard:
        if isinstance(message, dict) and message["type"] == "scores":
            assert message["first_frame"] == len(times)
            times += message["times"]
            scores += message["scores"]
    return times, scores


@pytest.fixture(scope="module")
def camera(stack, tmp_path_factory):
    camera = stack.make_camera("Live scores")
    stack.upload(camera, walkway(tmp_path_factory.mktemp("clips") / "normal.mp4", seconds=20), "normal")
    stack.wait_for(f"cameras/{camera}/", status="ready")
    return camera


def test_early_returning_and_late_listeners_all_get_every_score_once(stack, camera, tmp_path):
    clip = stack.upload(camera, fast_mover(tmp_path / "cyclist.mp4", seconds=20))
    early = listen(stack, clip, until=lambda message: message["type"] == "scores" or is_over(message))
    returning = listen(stack, clip, until=is_over)
    late = listen(stack, clip, until=is_over)

    result = stack.get(f"clips/{clip}/scores/")
    assert curve_of(returning) == curve_of(late) == (result["times"], result["scores"])
    _, first_scores = curve_of(early)
    assert first_scores == result["scores"][: len(first_scores)] != []
    assert late[0]["type"] == "scores"
    pictures = [message for message in returning if isinstance(message, bytes)]
    assert pictures
    assert all(picture.startswith(b"\xff\xd8") for picture in pictures)


def test_a_failure_reaches_the_socket_with_its_cause(stack, camera, tmp_path):
    (tmp_path / "text.mp4").write_text("Not a video")
    clip = stack.upload(camera, tmp_path / "text.mp4")
    last = listen(stack, clip, until=is_over)[-1]
    assert (last["status"], last["error"]) == ("failed", stack.get(f"clips/{clip}/")["error"])
    assert last["error"]
