"""The wall shows a real stream, puts a box where its message says, and never passes an old picture off as live."""

import json

from playwright.sync_api import expect

from ml.video.stills import to_jpeg
from tests import clips
from tests.browser.axe import assert_accessible
from tests.cameras import mediamtx

PIXEL = "(canvas, [x, y]) => [...canvas.getContext('2d').getImageData(x, y, 1, 1).data.slice(0, 3)]"


def test_the_wall_follows_a_camera(stack, page, tmp_path):
    camera = stack.make_camera("<b>Porch</b>")
    page.goto("/wall/")
    tile = page.get_by_role("listitem").filter(has_text="<b>Porch</b>")
    screen, cover = tile.get_by_role("img"), tile.locator(".tile-cover")
    with mediamtx(tmp_path) as server:
        stack.api.patch(f"cameras/{camera}/", json={"stream_url": server.url("porch")}).raise_for_status()
        try:
            expect(cover).to_contain_text("no stream at this path", timeout=60_000)
            with server.sender("porch", clips.numbered(tmp_path / "a.mp4")):
                expect(cover).to_be_hidden(timeout=60_000)
                expect(screen).to_have_attribute("width", "96")
                expect(tile).to_contain_text("Not watched yet")

                facts = {"camera": camera, "at": "2026-05-01T12:00:03Z", "width": 192, "height": 128, "threshold": 0.5}
                facts |= {"score": 0.934, "boxes": [{"x": 40, "y": 20, "w": 80, "h": 60}]}
                facts |= {"incident": {"reason": "a person is down"}}
                message = json.dumps(facts).encode() + b"\n" + to_jpeg(clips.number_picture(0))
                sockets = []
                page.route_web_socket("**/ws/wall/", sockets.append)
                page.clock.install()
                page.reload()
                stack.wait_until(lambda: page.wait_for_timeout(10) or sockets)
                page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 5)
                sockets[-1].send(message)
                expect(tile).to_contain_text("Score 0.93")
                expect(tile.get_by_text("a person is down")).to_be_visible()
                assert screen.evaluate(PIXEL, [20, 25]) == [240, 48, 48]
                assert max(screen.evaluate(PIXEL, [40, 25])) < 60

                page.clock.run_for(7000)
                expect(cover).to_be_visible()
                expect(tile.get_by_text("a person is down")).to_be_hidden()
                page.clock.resume()
                assert_accessible(page)
                stack.api.delete(f"cameras/{camera}/").raise_for_status()
                expect(tile).to_have_count(0, timeout=30_000)
        finally:
            stack.api.delete(f"cameras/{camera}/")
