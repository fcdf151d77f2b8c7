"""Choosing a device, with a stand-in for the GPU that raises the errors of a real one."""

import pytest
import torch

from ml.runtime import device
from ml.runtime.device import CPU, GPU, best_device, describe_device, with_cpu_fallback


@pytest.fixture(autouse=True)
def gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", lambda *shape, device: torch.zeros(shape))
    monkeypatch.setattr(device, "_retry_at", 0.0)
    device._try_gpu.cache_clear()
    yield
    device._try_gpu.cache_clear()


def failing(error, on=(GPU,)):
    def work(where):
        if where in on:
            raise error
        return where

    return work


def test_a_card_without_kernels_is_not_used(monkeypatch, caplog):
    error = RuntimeError("CUDA error: no kernel image is available for execution on the device\nMore advice")
    monkeypatch.setattr(torch, "ones", lambda *shape, device: failing(error)(device))
    assert (best_device(), best_device(), describe_device()) == (CPU, CPU, "CPU")
    [warning] = caplog.messages
    assert warning.endswith("no kernel image is available for execution on the device")


@pytest.mark.parametrize(
    "error", [torch.OutOfMemoryError("CUDA out of memory"), RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED")]
)
def test_work_that_runs_out_of_gpu_memory_is_done_on_the_cpu_and_the_gpu_is_tried_again_later(error, monkeypatch):
    assert with_cpu_fallback(lambda where: where) == GPU
    assert with_cpu_fallback(failing(error)) == CPU
    assert best_device() == CPU
    monkeypatch.setattr(device, "_retry_at", device._retry_at - device.RETRY_SECONDS)
    assert best_device() == GPU


def test_a_cancellation_or_a_fault_of_the_work_itself_is_raised():
    with pytest.raises(InterruptedError):
        with_cpu_fallback(failing(InterruptedError()))
    with pytest.raises(RuntimeError, match="shapes"):
        with_cpu_fallback(failing(RuntimeError("shapes differ"), on=(GPU, CPU)))
