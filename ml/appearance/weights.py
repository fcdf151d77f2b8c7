"""Finds the pretrained weights, and fetches them from the model hub on first use."""

import hashlib
import json
import logging
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open

from ml.runtime.atomic_write import written_whole
from ml.runtime.progress import Progress, quiet

logger = logging.getLogger(__name__)

REPOSITORY = "google/siglip2-base-patch16-224"
REVISION = "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
HUB_FILE = "model.safetensors"
# Only these bytes of the hub's file are fetched: its header, and the image tower, which is the last quarter.
HEADER, TOWER = range(8, 49_024), range(1_129_264_008, 1_500_800_904)
SHA256 = "c2bf2b2b525795b4b383f18ed50a649b80f87d5c71bd365d326cf425ab988e96"  # of the two together
TOWER_FILE = "siglip2-base-image-tower.safetensors"  # in bfloat16, at half the size
RETRY_SECONDS = 600
STAGE = "Downloading the appearance model"

failure = ""  # why the last download failed
_failed_at = -float("inf")


def folder() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("ODDFRAME_WEIGHTS") or cache / "oddframe").expanduser()


def find() -> Path | None:
    """The image tower alone, or the hub's whole file, as a user may have copied it to a machine that is offline."""
    return next((path for name in (TOWER_FILE, HUB_FILE) if is_whole(path := folder() / name)), None)


def fetch(progress: Progress = quiet) -> Path | None:
    """The weights, downloaded if need be. None if the hub is out of reach, which is then not asked for a while."""
    global _failed_at, failure
    if find() or is_offline() or time.monotonic() - _failed_at < RETRY_SECONDS:
        return find()
    import httpx  # slow to import, and needed once
    from filelock import FileLock

    try:
        folder().mkdir(parents=True, exist_ok=True)
        with FileLock(folder() / "download.lock"):
            if not find():
                _download(folder() / TOWER_FILE, progress)
        failure = ""
    except (httpx.HTTPError, OSError, ValueError) as error:
        _failed_at, failure = time.monotonic(), str(error) or type(error).__name__
        logger.warning("The appearance model could not be downloaded, so clips are judged by motion only: %s", error)
    return find()


def is_offline() -> bool:
    return os.environ.get("HF_HUB_OFFLINE", "").lower() in ("1", "true", "yes", "on")


def is_whole(path: Path, tensor: str = "vision_model.head.probe") -> bool:
    """Opening checks the length, so a file that is still being copied in is passed over."""
    try:
        with safe_open(path, "np") as file:
            return tensor in list(file.keys())
    except (OSError, SafetensorError):
        return False


def blocks_of(name: str, part: range) -> Iterator[bytes]:
    """These bytes of one of the hub's files, as they arrive."""
    import httpx

    url = f"{os.environ.get('HF_ENDPOINT') or 'https://huggingface.co'}/{REPOSITORY}/resolve/{REVISION}/{name}"
    headers, timeout = {"Range": f"bytes={part.start}-{part.stop - 1}"}, httpx.Timeout(60, connect=5)
    with httpx.stream("GET", url, headers=headers, follow_redirects=True, timeout=timeout) as response:
        if response.raise_for_status().status_code != httpx.codes.PARTIAL_CONTENT:
            raise ValueError("the server does not serve byte ranges")
        yield from response.iter_bytes(2**20)


def _download(path: Path, progress: Progress) -> None:
    data = bytearray()
    for part in (HEADER, TOWER):
        for block in blocks_of(HUB_FILE, part):
            data += block
            progress(STAGE, len(data) / (len(HEADER) + len(TOWER)))
    if hashlib.sha256(data).hexdigest() != SHA256:
        raise ValueError("what arrived has the wrong checksum")

    _store(path, json.loads(data[: len(HEADER)]), np.frombuffer(data, np.uint32, offset=len(HEADER)))


def _store(path: Path, header: dict[str, Any], tower: np.ndarray) -> None:
    """Write the tower's float32 bits as bfloat16, their rounded upper halves. NumPy's safetensors lacks that type."""
    start = TOWER.start - HEADER.stop
    entries = {
        name: entry | {"dtype": "BF16", "data_offsets": [(offset - start) // 2 for offset in entry["data_offsets"]]}
        for name, entry in header.items()
        if name.startswith("vision_model.")
    }
    encoded = json.dumps(entries).encode()
    encoded += b" " * (-len(encoded) % 64 + 56)  # so that the tensors can be mapped into memory where they lie
    with written_whole(path) as file:
        file.write(len(encoded).to_bytes(8, "little") + encoded)
        for bits in np.array_split(tower, 100):
            file.write(((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).astype("<u2").tobytes())
