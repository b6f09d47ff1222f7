"""A GPU's faults, played with the words that torch and CUDA use for them."""

import pytest
import torch

from layscore import SetupError
from layscore.runtime import devices, runtime
from layscore.runtime.checkpoints import locate
from layscore.runtime.model import Model
from layscore.runtime.runtime import Runtime

FAULTS = {
    "Found no NVIDIA driver on your system. Please check": "finds no GPU",
    "No CUDA GPUs are available": "finds no GPU",
    "The NVIDIA driver on your system is too old (found version 12020).": "driver is too old",
    "CUDA error: CUDA driver version is insufficient for CUDA runtime": "driver is too old",
    "CUDA error: no kernel image is available for execution on the device\nmore": (
        r"Tesla P100 \(sm_60\) is too old .* has sm_75 sm_90"
    ),
}


@pytest.fixture
def cuda_fails(monkeypatch):
    def fail_with(words):
        def fail():
            raise RuntimeError(words)

        monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: words is not None)
        monkeypatch.setattr(torch.cuda, "init", fail)
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "Tesla P100")
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: (6, 0))
        monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_75", "sm_90"])

    runtime.cuda_fault.cache_clear()
    yield fail_with
    runtime.cuda_fault.cache_clear()


@pytest.mark.parametrize(("words", "cause"), [*FAULTS.items(), (None, "built without CUDA")])
def test_cuda_is_never_swapped_for_the_cpu_in_silence(tiny_models, cuda_fails, words, cause):
    cuda_fails(words)
    with pytest.raises(SetupError, match=cause):
        Runtime("cuda").require_device()
    with pytest.raises(SetupError, match=cause):
        Model(locate(str(tiny_models["bertscore"])), Runtime("cuda"))


def test_auto_takes_the_cpu_and_says_what_is_wrong_with_the_gpu(cuda_fails, monkeypatch):
    warnings = []
    monkeypatch.setattr(devices.log, "warning", lambda text, *args: warnings.append(text % args))
    cuda_fails("CUDA error: no kernel image is available for execution on the device")
    assert Runtime().choose_device() == "cpu"
    devices.announce_device(Runtime())
    assert "Tesla P100" in warnings[-1]
