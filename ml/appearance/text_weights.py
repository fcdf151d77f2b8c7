"""Finds the text tower's weights, and fetches from the model hub as little of them as serves.

Most of the tower is a table of 256,000 tokens. Only the commonest are fetched, and rarer words are spelled from those.
"""

import hashlib
import json
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from ml.appearance import weights
from ml.runtime.atomic_write import written_whole
from ml.runtime.progress import Progress, quiet

TOWER_FILE, TOKENIZER_FILE = "siglip2-base-text-tower.safetensors", "tokenizer.model"
PREFIX, TABLE = "text_model.", "embeddings.token_embedding.weight"
TOKENIZER_BYTES = 4_241_003
TABLE_START, ROW_BYTES, ALL_TOKENS = 245_640, 768 * 4, 256_000  # in the hub's file
KEPT = range(32_768), range(235_248, 236_272)  # the commonest words and parts of words, and single characters
SHA256 = "53c564f7f107f94abf26cd3e88fdd2ae099c1cd01adefcf5c5b63f1cf321471d"  # of all that is fetched, in order
STAGE = "Downloading the text model"


def find() -> Path | None:
    """The hub's whole file, as a user may have copied it in, or the part of it that was fetched."""
    folder = weights.folder()
    if not _has_size(folder / TOKENIZER_FILE, TOKENIZER_BYTES):
        return None
    paths = (folder / name for name in (weights.HUB_FILE, TOWER_FILE))
    return next((path for path in paths if weights.is_whole(path, PREFIX + TABLE)), None)


def kept_tokens(table_rows: int) -> Sequence[int]:
    """The token that each row of a table stands for."""
    return range(ALL_TOKENS) if table_rows == ALL_TOKENS else list(chain(*KEPT))


def fetch(progress: Progress = quiet) -> Path:
    """The weights, downloaded if need be. Raises OSError, with the cause, if they cannot be had."""
    import httpx  # slow to import, and needed once
    from filelock import FileLock

    if not find():
        if weights.is_offline():
            raise OSError("HF_HUB_OFFLINE is set")
        weights.folder().mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(weights.folder() / "text-download.lock"):
                if not find():
                    _download(weights.folder(), progress)
        except (httpx.HTTPError, ValueError) as error:
            raise OSError(str(error) or type(error).__name__) from error
    return find() or weights.folder() / TOWER_FILE


def _has_size(path: Path, size: int) -> bool:
    return path.is_file() and path.stat().st_size == size


def _download(folder: Path, progress: Progress) -> None:
    """Block by block to the disk, so that it takes no memory."""
    words, characters = (
        range(TABLE_START + each.start * ROW_BYTES, TABLE_START + each.stop * ROW_BYTES) for each in KEPT
    )
    layers = range(TABLE_START + ALL_TOKENS * ROW_BYTES, weights.TOWER.start)
    parts = range(weights.HEADER.stop, words.stop), characters, layers
    tokenizer = b"".join(weights.blocks_of(TOKENIZER_FILE, range(TOKENIZER_BYTES)))
    header = b"".join(weights.blocks_of(weights.HUB_FILE, weights.HEADER))
    digest, done = hashlib.sha256(tokenizer + header), 0
    with written_whole(folder / TOWER_FILE) as file:
        file.write(_own_header(header))
        for block in chain.from_iterable(weights.blocks_of(weights.HUB_FILE, part) for part in parts):
            digest.update(block)
            done += file.write(block)
            progress(STAGE, done / sum(map(len, parts)))
        if digest.hexdigest() != SHA256:
            raise ValueError("what arrived has the wrong checksum")
    with written_whole(folder / TOKENIZER_FILE) as file:
        file.write(tokenizer)


def _own_header(header: bytes) -> bytes:
    """The hub file's, without the image tower and with the shorter table."""
    rows = sum(map(len, KEPT))
    cut, cut_from = (ALL_TOKENS - rows) * ROW_BYTES, TABLE_START - weights.HEADER.stop
    entries = {
        name: entry | {"data_offsets": [offset - cut * (offset > cut_from) for offset in entry["data_offsets"]]}
        for name, entry in json.loads(header).items()
        if name.startswith((PREFIX, "logit_"))
    }
    entries[PREFIX + TABLE]["shape"][0] = rows
    encoded = json.dumps(entries).encode()
    encoded += b" " * (-len(encoded) % 64 + 48)  # with its length and the two logit_ numbers, 64 bytes more
    return len(encoded).to_bytes(8, "little") + encoded
