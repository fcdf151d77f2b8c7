"""What the tests of the clip page and the queue share."""

import json
from dataclasses import dataclass

from playwright.sync_api import expect

from tests.stack import Site

FRAMES, RATE = 600, 10


def clip(*alarms, name="gate.mp4", frames=FRAMES, rate=RATE, **options):
    """An alarm is (first frame, last frame, peak, "cyclist" | "van" | "runner" | "stray")."""
    return {"name": name, "frames": frames, "rate": rate, "alarms": alarms, **options}


@dataclass
class Scene:
    site: Site
    camera: int
    clips: list[int]

    @property
    def clip_url(self):
        return f"/clips/{self.clips[0]}/"

    @property
    def queue_url(self):
        return f"/queue/?camera={self.camera}"

    def segments(self, ordering="-peak"):
        return self.site.get("segments/", camera=self.camera, quieted="any", ordering=ordering)["results"]

    def wait_for(self, field, values, ordering="-peak"):
        """Wait until the server holds these values of `field`, one for each segment."""

        def held():
            return [segment[field] for segment in self.segments(ordering)]

        try:
            self.site.wait_until(lambda: held() == values, timeout=20)
        except TimeoutError:
            assert held() == values


def stage(site, video, **cameras):
    """Each keyword names a camera's list of `clip`s. Starting a shell is slow, so stage many cameras at once."""
    code = "import json; from tests.browser.staging import add_cameras; "
    staged = json.loads(site.shell(code + f"print(json.dumps(add_cameras({str(video)!r}, {cameras!r})))"))
    return {key: Scene(site, **ids) for key, ids in staged.items()}


def expect_frame(page, number):
    expect(page.locator("#player")).to_have_attribute("data-frame", str(number))


def expect_current(page, reason):
    expect(page.locator("#inspector h2")).to_have_text(reason)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def decide(page, key):
    """Press a verdict key once the segment's picture is on screen, as a person would."""
    expect(page.locator("[data-command=confirm]")).to_be_enabled()
    page.keyboard.press(key)


def withhold_news(page):
    """The page's socket stays open, and tells it nothing."""
    pong = json.dumps({"type": "pong"})
    page.route_web_socket("**/ws/events/", lambda socket: socket.on_message(lambda _: socket.send(pong)))


def point_on_timeline(page, time):
    """Where the moment `time` stands in the window, at the timeline's present zoom."""
    start, end = view_of(page)
    area = page.locator("#timeline .u-over").bounding_box()
    return area["x"] + area["width"] * (time - start) / (end - start), area["y"] + area["height"] / 2


def view_of(page):
    return tuple(float(page.locator("#timeline").get_attribute(f"data-{edge}")) for edge in ("start", "end"))
