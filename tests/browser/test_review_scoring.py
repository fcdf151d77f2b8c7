"""The clip page on what the real scorers give: live scores, the graph, and a second scorer's curve."""

import json

import pytest
from playwright.sync_api import expect

from tests import clips
from tests.browser.reviewing import clip, stage, view_of

SLOW_MS = 120_000


@pytest.fixture(scope="module")
def scored_clip(stack, tmp_path_factory):
    folder = tmp_path_factory.mktemp("scoring")
    camera = stack.make_camera("Overlays and curves")
    stack.upload(camera, clips.walkway(folder / "normal.mp4", seconds=12), "normal")
    stack.wait_for(f"cameras/{camera}/", status="ready")
    pk = stack.upload(camera, clips.fast_mover(folder / "cyclist.mp4"))
    stack.wait_for(f"clips/{pk}/", status="done", playback="ready")
    return pk


def test_the_overlays_draw_the_scorers_own_graph(page, stack, scored_clip):
    page.goto(f"/clips/{scored_clip}/?t=5")
    expect(page.locator("rect.box").first).to_be_visible()
    frame = int(page.locator("#player").get_attribute("data-frame"))
    graphs = stack.get(f"clips/{scored_clip}/overlay/", start=4, end=5, graph=True)["graph"]
    in_force = [graph for graph in graphs if graph["frame"] <= frame][-1]
    weights = [weight for _, _, weight in in_force["edges"]]
    assert weights

    page.keyboard.press("g")
    expect(page.locator(".overlay .alike")).to_have_count(sum(weight >= 0 for weight in weights))
    expect(page.locator(".overlay .unlike")).to_have_count(sum(weight < 0 for weight in weights))
    page.keyboard.press("t")
    trails = page.locator(".overlay .trail").get_attribute("d")
    assert trails.count("M") == len(in_force["nodes"]) < trails.count("L")


def test_a_second_scorers_curve_is_laid_over_the_clip(page, stack, scored_clip):
    shows_other_curve = """() => {
        const canvas = document.querySelector("#timeline canvas");
        const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        const isGreen = (at) => data[at] < 40 && data[at + 1] > data[at + 2] && data[at + 3] > 100;
        return data.some((_, at) => at % 4 === 0 && isGreen(at));
    }"""
    page.goto(f"/clips/{scored_clip}/")
    expect(page.locator("#timeline")).not_to_have_attribute("data-points", "0")
    assert not page.evaluate(shows_other_curve)
    page.get_by_label("Lay another scorer").focus()
    for scorer in ("graph-lstm", "stacked-ae", "pca"):
        page.keyboard.press("ArrowDown")
        expect(page.get_by_role("button", name=f"Score with {scorer}")).to_be_visible()
    assert stack.get(f"clips/{scored_clip}/curves/")["results"] == []  # passing over a scorer starts nothing
    page.get_by_role("button", name="Score with pca").click()
    expect(page.locator("#comparison [data-part=curves]")).to_be_visible(timeout=SLOW_MS)
    page.wait_for_function(shows_other_curve)
    page.reload()
    page.wait_for_function(shows_other_curve)


def test_scores_that_come_again_after_a_dropped_socket_are_not_doubled(page, stack, tmp_path):
    """The socket is scripted here, since a real one cannot be made to drop at a chosen frame."""
    video = clips.numbered(tmp_path / "clip.mp4")
    scene = stage(stack, video, live=[clip(frames=30, row={"status": "processing"})])["live"]
    sockets = []
    page.route_web_socket("**/ws/clips/*/", lambda socket: sockets.append(socket))

    def send(first, stop):
        frames = range(first, stop)
        scores = {"first_frame": first, "times": [frame / 10 for frame in frames], "scores": [0.2 for _ in frames]}
        while not sockets:
            page.wait_for_timeout(20)
        sockets[0].send(json.dumps({"type": "scores", **scores}))
        expect(page.locator("#timeline")).to_have_attribute("data-points", str(stop))

    page.goto(scene.clip_url)
    send(0, 10)
    send(10, 20)
    sockets.pop().close(code=1001)
    send(0, 25)
    assert view_of(page) == (0, 3)
    send(25, 51)  # more than the header claimed
    assert view_of(page) == (0, 5)
