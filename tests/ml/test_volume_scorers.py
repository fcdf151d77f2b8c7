import numpy as np
import pytest
import torch

from ml import pipeline
from ml.formats.features import Features
from ml.runtime.device import ShrinkingBatches
from ml.runtime.errors import ModelError
from ml.runtime.progress import quiet
from ml.scorers.model import Model
from ml.scorers.settings import LabelledInterval
from ml.scorers.volumes import network
from ml.scorers.volumes.footage import Volumes, gather
from ml.scorers.volumes.graph_lstm import GraphLstm
from ml.scorers.volumes.stacked_ae import StackedAutoencoder
from tests.clips import encode
from tests.ml.scenes import scene, texture

GPU_TOLERANCE = 0.02  # stated in docs/scorers.md


def extracted(clip):
    pipeline.extract(clip, clip.with_suffix(".features"), scorer="pca")
    return clip.with_suffix(".features")


@pytest.fixture(scope="module")
def normal(tmp_path_factory):
    return extracted(scene(tmp_path_factory.mktemp("volumes") / "normal.mp4", 6))


@pytest.fixture(scope="module")
def race(normal):
    return extracted(scene(normal.with_name("race.mp4"), 4, racer=range(30, 55)))


@pytest.fixture
def brief_training(monkeypatch):
    monkeypatch.setattr(network, "MOST_EPOCHS", 1)
    monkeypatch.setattr(network, "HELD_OUT_VOLUMES", 2)
    for kind in (StackedAutoencoder, GraphLstm):
        monkeypatch.setattr(kind, "batch_size", 4)
        monkeypatch.setattr(kind, "cpu_epoch_volumes", 8)


@pytest.mark.parametrize("name", ["stacked-ae", "graph-lstm"])
def test_an_autoencoder_trains_is_stored_and_flags_the_racer(name, normal, race, tmp_path, brief_training):
    shares = []
    model = pipeline.train([normal], scorer=name, progress=lambda stage, share: shares.append(share))
    assert shares == sorted(shares) and shares[-1] > 0.9
    model.save(tmp_path / "model")
    result = pipeline.rescore(race, Model.load(tmp_path / "model"))
    assert result.scores.tolist() == pipeline.rescore(race, model).scores.tolist()
    assert result.scores[42] > result.threshold > result.scores[5]
    assert len(result.boxes.between(42, 42)) == 1


def test_the_stacked_autoencoder_has_the_papers_sizes():
    encoder = StackedAutoencoder().encoder
    assert [layer.out_channels for layer in encoder] == [512, 256, 128]
    assert [layer.weight[0].numel() for layer in encoder] == [10 * 15 * 15, 512 * 4 * 4, 256 * 3 * 3]


def test_training_lowers_the_error(normal, monkeypatch):
    monkeypatch.setattr(network, "MOST_EPOCHS", 4)
    torch.manual_seed(0)
    volumes, held_out = (Volumes(part) for part in gather([Features(normal)], [], quiet))
    net, check = GraphLstm(), held_out.all()[::8]
    before = net.error_maps(check)[:, 0].mean()
    net.learn(volumes, held_out, np.random.default_rng(0), quiet)
    assert net.error_maps(check)[:, 0].mean() < 0.9 * before


def test_training_stops_early_and_keeps_the_best_weights(normal, monkeypatch):
    class Drifting(network.Network):
        """Rebuilds best at its fourth epoch."""

        def __init__(self):
            super().__init__()
            self.gain, self.epochs_run = torch.nn.Parameter(torch.zeros(())), 0

        def forward(self, volumes):
            return volumes * self.gain

        def epochs(self, *_):
            while True:
                self.gain.data += 0.25
                self.epochs_run += 1
                yield

    monkeypatch.setattr(network, "HELD_OUT_VOLUMES", 1)
    net = Drifting()
    net.learn(*map(Volumes, gather([Features(normal)], [], quiet)), np.random.default_rng(0), quiet)
    assert (net.epochs_run, net.gain.item()) == (4 + network.PATIENCE, 1.0)


def test_training_can_be_cancelled(normal):
    def cancel(stage, share):
        if share > 0.03:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        pipeline.train([normal], scorer="graph-lstm", progress=cancel)


def test_verdicts_add_and_remove_footage(normal, race):
    def frames_learned(*lessons):
        return sum(len(passage.times) for part in gather([Features(normal)], lessons, quiet) for passage in part)

    assert frames_learned(LabelledInterval(race, 30, 54, anomalous=False)) == frames_learned() + 25
    with pytest.raises(ModelError, match="at least"):
        frames_learned(LabelledInterval(normal, 0, 10, anomalous=True))


def test_repeated_frames_are_ignored(tmp_path):
    pictures = [np.dstack([np.roll(texture(0, 120, 160, 5), frame // 3, axis=1)] * 3) for frame in range(15)]
    clip = encode(tmp_path / "padded.mp4", pictures, rate=30, options={"crf": "10"})
    (chunk,) = Features(extracted(clip)).chunks()
    assert chunk.arrays["frames"].tolist() == [0, 3, 6, 9, 12]


def test_a_batch_shrinks_until_it_fits_and_nothing_counts_twice():
    seen = []

    def work(rows):
        if len(rows) > 4 and rows[0] > 0:
            raise torch.OutOfMemoryError
        seen.extend(rows)
        return rows.sum()

    batches = ShrinkingBatches(16)
    assert sum(batches.map(work, np.arange(40), restart=seen.clear)) == 780
    assert (batches.size, seen) == (4, list(range(40)))


def test_a_row_that_never_fits_is_an_error():
    def work(rows):
        raise torch.OutOfMemoryError

    with pytest.raises(torch.OutOfMemoryError):
        ShrinkingBatches(16).map(work, np.arange(3))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
@pytest.mark.parametrize("name", ["pca", "stacked-ae", "graph-lstm"])
def test_a_gpu_agrees_with_the_cpu(name, normal, race, tmp_path, monkeypatch, brief_training):
    on_gpu = pipeline.train([normal], scorer=name)
    assert on_gpu.trained.network.device.type == "cuda"
    on_gpu.save(tmp_path / "model")
    scores = pipeline.rescore(race, on_gpu).scores
    monkeypatch.setattr("ml.runtime.device.best_device", lambda: torch.device("cpu"))
    assert pipeline.rescore(race, Model.load(tmp_path / "model")).scores == pytest.approx(scores, abs=GPU_TOLERANCE)
