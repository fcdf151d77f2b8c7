"""The network, its edges and its invented anomalies, on made-up graphs."""

import numpy as np
import pytest
import torch

from ml.scene.ground_plane import fit_ground, foreshortening, in_picture, on_ground
from ml.scene.motion_prior import MotionPrior
from ml.scene.surfaces import surfaces_of
from ml.scorers.graph.cues import Cue
from ml.scorers.graph.edges import neighbours_of, signed_edges
from ml.scorers.graph.network import Graph, RandomWalk, TrackNetwork
from ml.scorers.graph.nodes import Nodes
from ml.scorers.graph.pseudo_anomalies import add_pseudo_anomalies
from ml.scorers.graph.training import train_network
from ml.tracking.tracks import Tracks

CPU = torch.device("cpu")
UNKNOWN_GROUND = surfaces_of(np.zeros(0), 1.0)


def random_tracks(count, frames=1, seed=0):
    random = np.random.default_rng(seed)
    frame, corner = np.sort(random.integers(frames, size=count)), random.uniform(0, 0.9, (count, 2))
    return Tracks(
        frame=frame,
        time=frame / 10,
        id=np.arange(count),
        points=random.integers(3, 40, count),
        box=np.hstack([corner, corner + 0.1]),
        velocity=random.normal((0.15, 0), 0.03, (count, 2)),
        seen=np.full(count, 0.7),
        steps=np.full(count, 7.0),
        sway=random.uniform(0.3, 0.6, count),
    )


@pytest.fixture(scope="module")
def prior():
    return MotionPrior.fit(random_tracks(2000, 200), UNKNOWN_GROUND)


@pytest.fixture(scope="module")
def network():
    torch.manual_seed(0)
    network = TrackNetwork()
    network.fit_inputs(torch.randn(100, len(Cue) + 1))
    return network


def logits_of(network, tracks, prior, device=CPU):
    return network(Graph.of(Nodes.of(tracks, prior), device))[0].detach().cpu().numpy()


@pytest.mark.parametrize("count", [0, 1, 2, 5])
def test_tiny_and_empty_graphs_get_one_number_a_node(network, prior, count):
    logits = logits_of(network, random_tracks(count), prior)
    assert logits.shape == (count,) and np.isfinite(logits).all()


def test_the_order_of_the_nodes_does_not_matter(network, prior):
    tracks, order = random_tracks(30), np.random.default_rng(1).permutation(30)
    shuffled = logits_of(network, tracks[order], prior)
    np.testing.assert_allclose(shuffled, logits_of(network, tracks, prior)[order], atol=1e-5)


def test_frames_in_one_batch_do_not_hear_each_other(network, prior):
    nodes = Nodes.of(random_tracks(30, frames=8), prior)
    apart = [network(Graph.of(nodes[nodes.frame == frame], CPU))[0] for frame in range(8)]
    torch.testing.assert_close(torch.cat(apart), network(Graph.of(nodes, CPU))[0])


def test_tracks_at_one_spot_are_not_their_own_neighbours():
    tracks = random_tracks(3)
    tracks.box[:] = tracks.box[0]
    (source, target), _ = signed_edges(neighbours_of(tracks)[0], tracks.velocity)
    assert sorted(zip(source, target, strict=True)) == [(0, 1), (0, 2), (1, 0), (1, 2), (2, 0), (2, 1)]


def test_the_walk_finds_the_track_that_is_unlike_the_rest(prior):
    tracks = random_tracks(12)
    tracks.box = tracks.box / 3
    tracks.velocity[4] *= -1
    alone = RandomWalk(3)(torch.zeros(12, 3), Graph.of(Nodes.of(tracks, prior), CPU))
    assert alone.argmax() == 4 and ((alone > 0) & (alone <= 1)).all()


@pytest.mark.parametrize("seed", range(3))
def test_inventing_leaves_the_footage_alone_and_makes_a_minority_odd(prior, seed):
    nodes = Nodes.of(random_tracks(1000, 100), prior)
    before = nodes.cues.copy()
    invented, odd = add_pseudo_anomalies(nodes, np.random.default_rng(seed))
    np.testing.assert_array_equal(nodes.cues, before)
    assert 0.03 < odd.mean() < 0.3 and (invented.cues[odd] != before[odd]).any(axis=1).all()
    np.testing.assert_array_equal(invented.cues[~odd, Cue.PACE], before[~odd, Cue.PACE])
    hurried = invented.cues[:, Cue.PACE] > before[:, Cue.PACE]
    assert hurried[odd].mean() > 0.6
    assert invented.cues[hurried, Cue.PACE].mean() > invented.cues[~odd, Cue.PACE].mean() + 0.5


def test_novelty_counts_only_as_far_as_the_evidence_goes():
    wrong_way = random_tracks(20, seed=2)
    wrong_way.velocity *= -1
    little, much = (
        MotionPrior.fit(random_tracks(rows, rows // 10), UNKNOWN_GROUND).novelty(wrong_way)[:, 1]
        for rows in (100, 20_000)
    )
    assert little.max() < 1 and much.min() > 3


def test_the_ground_is_found_from_speeds_alone():
    random = np.random.default_rng(0)
    centres, angles = random.uniform((0, 0.2), (1.5, 1), (3000, 2)), random.uniform(0, 2 * np.pi, 3000)
    headings, truth = np.column_stack([np.cos(angles), np.sin(angles)]), np.array([1.5, 3.3, 0.75])
    log_speeds = foreshortening(truth, centres, headings) + random.normal(-2, 0.1, 3000)
    np.testing.assert_allclose(fit_ground(centres, headings, log_speeds, np.ones(3000), 1.5, 0.7), truth, rtol=0.1)


def test_velocities_go_to_the_ground_and_back():
    tracks, ground = random_tracks(50), np.array([1.5, 3.3, 0.75])
    back = in_picture(ground, tracks.centre, on_ground(ground, tracks.centre, tracks.velocity))
    np.testing.assert_allclose(back, tracks.velocity)


def test_untrodden_paving_is_less_odd_than_the_lawn_as_far_from_the_path():
    scene = np.full((200, 200, 3), 170, np.uint8)
    scene[:80] = np.random.default_rng(0).normal((40, 110, 50), 12, (80, 200, 3))
    walkers, strays = random_tracks(20_000, 2000), random_tracks(2)
    walkers.box[:, [1, 3]] = (0.45, 0.55)
    strays.box[:] = [(0.4, 0.2, 0.5, 0.3), (0.4, 0.7, 0.5, 0.8)]
    on_lawn, on_paving = MotionPrior.fit(walkers, surfaces_of(scene[None], 1.0)).novelty(strays)[:, 0]
    assert on_lawn > 4 and on_paving < 2
    assert MotionPrior.fit(walkers, UNKNOWN_GROUND).novelty(strays)[:, 0].min() > 4


def trained(prior, device):
    nodes = Nodes.of(random_tracks(500, 50), prior)
    return train_network([nodes], [], [], 10, np.random.default_rng(0), lambda share: None, device)


def test_a_seed_gives_the_same_network_every_time(prior):
    first, second = (logits_of(trained(prior, CPU), random_tracks(30), prior) for _ in range(2))
    np.testing.assert_allclose(first, second, atol=1e-3)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
def test_a_network_trained_on_cuda_scores_as_it_does_on_the_cpu(prior):
    cuda, tracks = torch.device("cuda"), random_tracks(200, 10)
    network = trained(prior, cuda)
    on_cuda = logits_of(network, tracks, prior, cuda)
    np.testing.assert_allclose(on_cuda, logits_of(network.cpu(), tracks, prior), atol=1e-3)
