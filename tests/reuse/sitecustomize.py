"""Many tests train on the same drawn clips, and look at the same crops. For equal inputs, each is done once in a run.

Python imports this by its name in the processes that tests start.
"""

import hashlib
import os
import pickle
import sys
from importlib.machinery import PathFinder
from pathlib import Path

LOOKS, NETWORKS = "REUSED_LOOKS", "REUSED_NETWORKS"  # the variables that name their folders
EMBEDDING = "embed", "embed_patches"


def once(variable, inputs, work):
    if variable not in os.environ:
        return work()
    path = Path(os.environ[variable], hashlib.sha256(pickle.dumps(inputs)).hexdigest())
    if not path.exists():
        (unfinished := path.with_suffix(f".{os.urandom(8).hex()}")).write_bytes(pickle.dumps(work()))
        unfinished.replace(path)
    return pickle.loads(path.read_bytes())


def reusing_looks(embed):
    def reuse(encoder, bgr):
        way = embed.__name__, str(encoder._dtype), encoder._device.type, bool(encoder._in_int8)
        inputs = bgr.tobytes(), bgr.shape, way
        return once(LOOKS, inputs, lambda: embed(encoder, bgr))

    return reuse


def reusing_networks(train):
    def reuse(normal, dismissed, confirmed, passes, rng, report, device):
        def work():
            return train(normal, dismissed, confirmed, passes, rng, report, device), rng.bit_generator.state

        arrays = [
            [column.tobytes() for each in nodes for column in each.arrays.values()]
            for nodes in (normal, dismissed, confirmed)
        ]
        steps = sys.modules[train.__module__].STEPS  # some tests lower it
        inputs = arrays, steps, float(passes), repr(rng.bit_generator.state), device.type
        network, rng.bit_generator.state = once(NETWORKS, inputs, work)
        report(1.0)
        return network

    return reuse


class Patcher:
    """Waits for the modules to be imported, since most processes never load torch."""

    def find_spec(self, name, path, target=None):
        if name not in ("ml.appearance.encoder", "ml.scorers.graph.motion_model"):
            return None
        spec = PathFinder.find_spec(name, path)
        load = spec.loader.exec_module

        def load_and_patch(module):
            load(module)
            if name == "ml.appearance.encoder":
                for method in EMBEDDING:
                    setattr(module.ImageEncoder, method, reusing_looks(getattr(module.ImageEncoder, method)))
            else:
                module.train_network = reusing_networks(module.train_network)

        spec.loader.exec_module = load_and_patch
        return spec


if __name__ == "sitecustomize":
    sys.meta_path.insert(0, Patcher())
