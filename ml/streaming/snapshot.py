"""A stream's state as a file. It spares reading footage again, so one from other code is refused and not migrated."""

import hashlib
import io
import pickle
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ml.formats.archive import Format
from ml.runtime.errors import InputError
from ml.scorers.model import Model

FORMAT = Format("stream", version=1)
_NUMPY = {"dtype", "ndarray", "scalar", "_reconstruct", "_frombuffer"}
_PLAIN = {("collections", "deque"), ("datetime", "datetime"), ("datetime", "timedelta"), ("datetime", "timezone")}


def save(stream: object, path: Path, model: Model | None) -> None:
    names = {id(part): name for name, part in _parts(model).items()}

    class Pickler(pickle.Pickler):
        def persistent_id(self, part: Any) -> str | None:
            return names.get(id(part))

    Pickler(state := io.BytesIO(), protocol=5).dump(stream)
    FORMAT.save(path, _origin(model), {"state": np.frombuffer(state.getvalue(), np.uint8)})


def load(path: Path, model: Model | None) -> Any:
    document, arrays = FORMAT.load(path)
    if not _origin(model).items() <= document.items():
        raise InputError(f"{path.name} was saved with another model, or by another version of Oddframe.")

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, name: str) -> object:
            return _parts(model)[name]

        def find_class(self, module: str, name: str) -> Any:
            """Only arrays and this package's own classes, so that a file cannot make the loader run anything."""
            package = module.partition(".")[0]
            if package == "numpy" and name in _NUMPY:
                return super().find_class(module, name)
            if (module, name) in _PLAIN:
                return super().find_class(module, name)
            found = super().find_class(module, name) if package == "ml" else None
            if isinstance(found, type) and found.__module__ == module:
                return found
            raise FORMAT.unreadable(path)

    return Unpickler(io.BytesIO(arrays["state"].tobytes())).load()


def _parts(model: Model | None) -> dict[str, object]:
    """What a stream refers to and does not own."""
    return (
        {"model": model, "trained": model.trained, "views": model.views, "scene": model.trained.backgrounds}
        if model
        else {}
    )


def _origin(model: Model | None) -> dict[str, Any]:
    return {"code": _code_digest(), "model": model.trained.calibration.to_json() if model else None}


@cache
def _code_digest() -> str:
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()
