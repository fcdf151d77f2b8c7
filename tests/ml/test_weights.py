"""Fetching the appearance model, from a stand-in for the hub that serves a tiny file of the same layout."""

import hashlib
import struct
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
import safetensors.numpy
import safetensors.torch

from ml.appearance import looks, weights
from ml.appearance.prompts import PROMPTS

PROBE = np.arange(6, dtype=np.float32).reshape(1, 2, 3)
FILE = safetensors.numpy.save({"text_model.table": np.ones(500, np.float32), "vision_model.head.probe": PROBE})
HEADER = range(8, 8 + struct.unpack("<Q", FILE[:8])[0])
TOWER = range(len(FILE) - PROBE.nbytes, len(FILE))


@pytest.fixture
def hub(tmp_path, monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
            server.asked.append((self.path, first, last + 1))
            self.send_response(206)
            self.end_headers()
            self.wfile.write(server.file[first : last + 1])

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.file, server.asked = FILE, []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("ODDFRAME_WEIGHTS", str(tmp_path))
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        digest = hashlib.sha256(FILE[HEADER.start : HEADER.stop] + FILE[TOWER.start :]).hexdigest()
        values = {"HEADER": HEADER, "TOWER": TOWER, "SHA256": digest, "_failed_at": -np.inf, "failure": ""}
        for name, value in values.items():
            monkeypatch.setattr(weights, name, value)
        yield server
        server.shutdown()


def test_only_the_image_tower_is_fetched_once_at_the_pinned_revision(hub):
    shares = []
    path = weights.fetch(lambda stage, share: shares.append(share))
    assert weights.fetch() == path and shares[-1] == 1
    address = f"/{weights.REPOSITORY}/resolve/{weights.REVISION}/model.safetensors"
    assert hub.asked == [(address, part.start, part.stop) for part in (HEADER, TOWER)]
    [(name, tensor)] = safetensors.torch.load_file(path).items()
    assert (name, tensor.tolist()) == ("vision_model.head.probe", PROBE.tolist())


def test_a_damaged_download_is_not_kept_nor_asked_for_again_at_once(hub):
    hub.file = FILE[:-1] + b"x"
    assert weights.fetch() is None and "checksum" in weights.failure
    assert weights.fetch() is None and len(hub.asked) == 2


def test_the_hubs_own_file_in_the_folder_serves_once_it_is_whole(hub, tmp_path):
    (tmp_path / "model.safetensors").write_bytes(FILE[:-5])
    assert weights.find() is None
    (tmp_path / "model.safetensors").write_bytes(FILE)
    assert weights.fetch() == tmp_path / "model.safetensors" and hub.asked == []


def test_every_prompt_has_its_vector():
    assert np.load(looks.VECTORS).shape == (len(PROMPTS), 768)
