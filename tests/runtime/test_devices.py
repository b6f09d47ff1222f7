"""A GPU's faults, played with the words that torch and CUDA use for them."""

import pytest
import torch

from layscore import SetupError
from layscore.runtime import devices, runtime
from layscore.runtime.checkpoints import locate
from layscore.runtime.model import Model
from layscore.runtime.runtime import Runtime

FAULTS = [
    AssertionError("Torch not compiled with CUDA enabled"),
    RuntimeError("Found no NVIDIA driver on your system"),
    RuntimeError("CUDA error: no kernel image is available for execution on the device\nmore"),
]


@pytest.fixture(params=FAULTS)
def fault(request, monkeypatch):
    def fail(*_, **__):
        raise request.param

    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: True)
    monkeypatch.setattr(torch, "ones", fail)
    runtime.cuda_fault.cache_clear()
    yield str(request.param).splitlines()[0]
    runtime.cuda_fault.cache_clear()


def test_cuda_is_never_swapped_for_the_cpu_in_silence(tiny_models, fault):
    with pytest.raises(SetupError, match=fault):
        Runtime("cuda").require_device()
    with pytest.raises(SetupError, match=fault):
        Model(locate(str(tiny_models["bertscore"])), Runtime("cuda"))


def test_auto_takes_the_cpu_and_says_what_is_wrong_with_the_gpu(fault, monkeypatch):
    warnings = []
    monkeypatch.setattr(devices.log, "warning", lambda text, *args: warnings.append(text % args))
    assert Runtime().choose_device() == "cpu"
    devices.announce_device(Runtime())
    assert fault in warnings[-1]
