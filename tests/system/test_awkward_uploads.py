"""Awkward files give the same answer through an upload as through the reader, and get a copy that plays."""

import pytest

from ml.runtime.errors import VideoError
from tests import clips
from tests.recordings import AWKWARD, STEADY, Read, frame_folder, spoiled, zipped


def made_here(folder):
    return [
        STEADY["dav-codec-changes"][0](folder).rename(folder / "Ворота.DAV"),
        zipped(folder / "frames.zip", frame_folder(folder / "frames")),
        spoiled(clips.numbered(folder / "damage-that-only-decoding-finds.mp4", frames=60), 49, skip=5),
        clips.numbered(folder / "one-frame.mp4", frames=1),
        folder / "frames" / "1.png",
    ]


def shared(folder):
    if not AWKWARD.exists():
        pytest.skip("the awkward files are not in ../shared")
    return sorted(AWKWARD.iterdir())


@pytest.fixture(scope="module")
def camera(stack, tmp_path_factory):
    """Trained once, with the quickest scorer; otherwise each clip would be learned from in turn."""
    camera = stack.api.post("cameras/", json={"name": "Awkward files", "scorer": "pca"}).raise_for_status().json()["id"]
    stack.upload(camera, clips.numbered(tmp_path_factory.mktemp("normal") / "a.mp4", frames=100), "normal")
    stack.wait_for(f"cameras/{camera}/", status="ready")
    return camera


@pytest.mark.parametrize("files", [made_here, shared])
def test_through_an_upload(stack, camera, tmp_path, files):
    uploaded = {path: stack.upload(camera, path) for path in files(tmp_path)}
    for path, clip in uploaded.items():
        facts = stack.finished_clip(clip)
        try:
            read = Read(path)
        except VideoError as refusal:
            assert (facts["status"], facts["error"]) == ("failed", str(refusal))
            continue
        assert facts["status"] == "done", facts
        assert (facts["width"], facts["height"]) == read.size, path
        assert read.notes in " ".join(facts["notes"]), path
        assert stack.get(f"clips/{clip}/scores/")["times"] == pytest.approx(read.times, abs=0.0005), path

        stack.wait_until(lambda clip=clip: all(job["finished_at"] for job in stack.get("jobs/", clip=clip)["results"]))
        (tmp_path / "copy").write_bytes(stack.api.get(f"clips/{clip}/video/").raise_for_status().content)
        copy = Read(tmp_path / "copy")
        assert copy.times == pytest.approx(read.times, abs=2e-5) and not copy.damaged, path
