"""The box that the clip page draws belongs to the frame that the browser shows, however the file keeps its times.

Each clip shows a white square in a different place in every frame. It goes through the real upload, scoring and
playback copy; then each frame is given one box, around the square as the reader saw it. So a box from any other frame,
or turned or stretched differently from the picture, misses the square.
"""

import time

import cv2
import numpy as np
import pytest

from ml.video import playback, writing
from tests import clips
from tests.browser.firefox import firefox
from tests.browser.reviewing import expect_frame
from tests.recordings import B_FRAMES, steady, trimmed
from tests.stack import wait_until

FRAMES, SIDE = 30, 16  # so short a clip is scored without training, which saves much time
UNEVEN = np.cumsum([0, *np.random.default_rng(0).choice([0.02, 0.02, 0.04, 0.1], FRAMES - 1)]).round(2)
KINDS = {
    "variable-rate.mp4": {"stamps": UNEVEN},
    "variable-rate-b-frames.mkv": {"stamps": UNEVEN, "options": B_FRAMES},
    "late-start.mp4": {"stamps": steady(FRAMES, 0.04, start=7.3), "sound": "aac"},
    "edit-list.mp4": {"options": B_FRAMES},
    "b-frames.mp4": {"options": B_FRAMES, "sound": "aac"},
    "rotated.mp4": {"rotation": 90},
    "wide-pixels.mp4": {"pixel_aspect": 2},
    "mirrored-hevc.mov": {"rotation": 90, "mirror": True, "codec": "libx265", "sound": "pcm_alaw"},
    "fragments.mp4": {"options": B_FRAMES, "sound": "aac"},
    "clock-set-back.mkv": {"stamps": steady(15, 0.04, start=9) + steady(15, 0.04)},
}

# Runs after the page's own frame callback. A sample counts if the picture read is the one that the callback is about.
WATCH_PLAYING = """() => new Promise((resolve) => {
  const video = document.querySelector("#player video.is-shown"), samples = [];
  const context = new OffscreenCanvas(120, 120).getContext("2d", { willReadFrequently: true });
  const presented = (_now, { mediaTime }) => {
    video.requestVideoFrameCallback(presented);
    const picture = new VideoFrame(video);
    context.drawImage(video, 0, 0, 120, 120);
    const after = new VideoFrame(video);
    const isSameFrame = [picture, after].every((frame) => Math.abs(frame.timestamp / 1e6 - mediaTime) < 1e-4);
    [picture, after].forEach((frame) => frame.close());
    if (!isSameFrame) return;
    const box = document.querySelector("#player rect.box");
    if (!box) return samples.push(null);
    const { x, y, width, height } = box.getBBox(), whole = box.ownerSVGElement.viewBox.baseVal;
    const middle = [((x + width / 2) / whole.width) * 120, ((y + height / 2) / whole.height) * 120];
    samples.push(context.getImageData(...middle, 1, 1).data[1]);
  };
  video.requestVideoFrameCallback(presented);
  video.addEventListener("ended", () => resolve(samples));
})"""


def square_in(number):
    picture = np.zeros((128, 192, 3), np.uint8)
    row, column = divmod(number * 7 % 32, 8)
    picture[20 + 24 * row :, 4 + 24 * column :][:SIDE, :SIDE] = 255
    return picture


def copied_as_if_very_long(path):
    with pytest.MonkeyPatch.context() as patched:
        patched.setattr(playback, "LONG_FRAMES", 0)
        patched.setattr(writing, "FRAGMENT_SECONDS", 0.1)
        playback.make_playback(path, path)
    assert b"sidx" in path.read_bytes() and playback.plays_as_is(path)


@pytest.fixture(scope="module")
def boxed_clips(stack, tmp_path_factory):
    folder, camera = tmp_path_factory.mktemp("clips"), stack.make_camera("Box sync")
    ids = {}
    for name, options in KINDS.items():
        path = clips.encode(folder / name, [square_in(number) for number in range(FRAMES)], rate=25, **options)
        if name.startswith("edit-list"):
            trimmed(path, 0.26)
        if name.startswith("fragments"):
            copied_as_if_very_long(path)
        ids[name] = stack.upload(camera, path)
    for clip in ids.values():
        facts = stack.wait_for(f"clips/{clip}/", status=("done", "failed"), playback=("ready", "failed"))
        assert (facts["status"], facts["playback"]) == ("done", "ready"), facts
    stack.shell(f"from tests.browser.squares import box_the_squares; box_the_squares({camera})")
    return ids


def assert_box_is_on_the_square(page):
    """By the pixels on screen."""
    box = page.evaluate("document.querySelector('#player rect.box').getBoundingClientRect().toJSON()")
    area = {"x": box["x"] - 12, "y": box["y"] - 12, "width": box["width"] + 24, "height": box["height"] + 24}

    def white_part():
        screen = cv2.imdecode(np.frombuffer(page.screenshot(clip=area), np.uint8), cv2.IMREAD_COLOR)
        return cv2.boundingRect((screen.min(axis=2) > 128).astype(np.uint8))

    # The page learns of a frame a moment before it is on screen. The video is paused, so a wrong box stays wrong.
    square = pytest.approx((12, 12, box["width"], box["height"]), abs=7)
    wait_until(lambda: white_part() == square, timeout=30, what="the square to be in the box")


@pytest.mark.parametrize("name", KINDS)
def test_the_box_belongs_to_the_frame_shown(stack, page, boxed_clips, name):
    times = stack.get(f"clips/{boxed_clips[name]}/scores/")["times"]
    assert len(times) == (23 if name.startswith("edit-list") else FRAMES)
    page.goto(f"/clips/{boxed_clips[name]}/?t={times[13]}")
    for key, number in (None, 13), ("ArrowRight", 14), ("ArrowRight", 15), ("ArrowLeft", 14):
        if key:
            page.keyboard.press(key)
        expect_frame(page, number)
        assert_box_is_on_the_square(page)

    page.goto(f"/clips/{boxed_clips[name]}/?t=0")
    expect_frame(page, 0)
    assert_box_is_on_the_square(page)
    page.evaluate(f"() => {{ window.watching = ({WATCH_PLAYING})(); }}")
    page.keyboard.press("Space")
    brightness_under_box = page.evaluate("window.watching")
    assert len(brightness_under_box) >= 3
    assert all(brightness and brightness > 200 for brightness in brightness_under_box), brightness_under_box
    expect_frame(page, len(times) - 1)
    assert_box_is_on_the_square(page)


LOSE_THE_FIRST_SEEK = """
const real = Object.getOwnPropertyDescriptor(HTMLMediaElement.prototype, "currentTime");
let lost = null;
Object.defineProperty(HTMLMediaElement.prototype, "currentTime", {
  ...real,
  set(time) { if (time !== (lost ??= time)) real.set.call(this, time); },
});
"""


def test_a_seek_that_the_browser_loses_is_made_again(page, boxed_clips):
    page.add_init_script(LOSE_THE_FIRST_SEEK)
    page.goto(f"/clips/{boxed_clips['b-frames.mp4']}/?t=0.52")
    expect_frame(page, 13)
    assert_box_is_on_the_square(page)


IN_FIREFOX = ["variable-rate-b-frames.mkv", "late-start.mp4", "edit-list.mp4", "rotated.mp4", "fragments.mp4"]
COUNT_SEEKS = "(window.seeks = 0, document.addEventListener('seeking', () => window.seeks++, { capture: true }))"


def test_firefox_shows_the_box_of_its_frame_with_one_seek_a_step(stack, boxed_clips, tmp_path):
    def expect_box_on(number):
        shown = "document.getElementById('player').dataset.frame"
        wait_until(lambda: tab.evaluate(shown) == str(number), what=f"frame {number} of {name}")
        assert_box_is_on_the_square(tab)

    with firefox(stack, stack.admin, tmp_path) as tab:
        for name in IN_FIREFOX:
            times = stack.get(f"clips/{boxed_clips[name]}/scores/")["times"]
            tab.goto(f"/clips/{boxed_clips[name]}/?t={times[13]}")
            expect_box_on(13)
            tab.evaluate(COUNT_SEEKS)
            for key, number in (".", 14), (".", 15), (",", 14):
                tab.press(key)
                expect_box_on(number)
            time.sleep(0.5)  # by now the player would have sought again, if it took the last seek for lost
            assert tab.evaluate("seeks") == 3, name
            tab.press(" ")
            expect_box_on(len(times) - 1)
