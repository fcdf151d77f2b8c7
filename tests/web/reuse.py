"""Many tests train on the same drawn clips. A network is trained once for equal inputs."""

import hashlib
import pickle
from copy import deepcopy

from ml.scorers.graph import motion_model

_train_network, _networks = motion_model.train_network, {}


def train_network(normal, dismissed, confirmed, passes, rng, report, device):
    arrays = [
        [column.tobytes() for each in nodes for column in each.arrays.values()]
        for nodes in (normal, dismissed, confirmed)
    ]
    key = hashlib.sha256(pickle.dumps((arrays, float(passes), rng.bit_generator.state, device.type))).digest()
    if key not in _networks:
        _networks[key] = (
            _train_network(normal, dismissed, confirmed, passes, rng, report, device),
            rng.bit_generator.state,
        )
    network, rng.bit_generator.state = _networks[key]
    report(1.0)
    return deepcopy(network)
