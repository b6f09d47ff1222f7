"""Faster kernels and lower precision, and a caller's own precision settings."""

import contextlib

import pytest
import torch

from layscore.runtime import devices
from layscore.runtime.runtime import Runtime
from tests.plain_loops import ours, values
from tests.runtime.pairs import PAIRS

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


@pytest.mark.parametrize(
    ("name", "vectors", "chosen"),
    [("AMD EPYC", "AVX512", True), ("AMD EPYC", "AVX2", False), ("Intel Xeon", "AVX512", False)],
)
def test_float32_takes_onednn_only_on_amd_with_avx512(monkeypatch, name, vectors, chosen):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"cpu_name": name}, raising=False)
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: vectors)
    assert devices.onednn_pays(torch.float32) == chosen
    assert devices.onednn_pays(torch.bfloat16)


@pytest.mark.parametrize("metric", ["bertscore", "bartscore"])
def test_bfloat16_is_close_but_not_equal(tiny_models, either_kernel, metric):
    exact = values(ours(metric, tiny_models[metric], PAIRS))
    quick = values(ours(metric, tiny_models[metric], PAIRS, Runtime(precision="bf16")))
    assert quick == pytest.approx(exact, abs=0.1)
    assert quick != pytest.approx(exact, abs=1e-6)


@pytest.mark.parametrize(
    ("features", "precision", "warned"),
    [
        ({"avx512_f": True, "avx512_bf16": False, "amx_bf16": False}, "bf16", True),
        ({"avx512_f": True, "avx512_bf16": False, "amx_bf16": False}, "fp32", False),
        ({"avx512_f": True, "avx512_bf16": True, "amx_bf16": False}, "bf16", False),
        ({"neon": True, "bf16": True}, "bf16", False),
    ],
)
def test_emulated_bfloat16_is_warned_of(monkeypatch, features, precision, warned):
    warnings = []
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: features, raising=False)
    monkeypatch.setattr(devices.log, "warning", warnings.append)
    devices.announce_device(Runtime("cpu", precision))
    assert any("fp32 is much faster" in warning for warning in warnings) == warned


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("masking", [None, "causal", "padding", "bias"])
@pytest.mark.parametrize("sharpness", [0.1, 4, 30])
def test_attention_is_torchs_however_large_the_scores(either_kernel, dtype, masking, sharpness):
    torch.manual_seed(0)
    q, k, v = ((torch.randn(2, 3, 256, 64) * scale).to(dtype) for scale in (sharpness, 1, 1))
    masks = {
        "padding": (torch.arange(256) < torch.tensor([[256], [240]]))[:, None, None],
        "bias": torch.randint(-3, 3, (256, 256)).float(),
    }
    options = {"attn_mask": masks.get(masking), "is_causal": masking == "causal"}
    attend = torch.nn.functional.scaled_dot_product_attention
    with devices.autocast(torch.device("cpu"), dtype):
        mixed = attend(q, k, v, **options)
    exact = attend(q.float(), k.float(), v.float(), **options)
    assert (mixed - exact).abs().max() < (1e-4 if dtype == torch.float32 else 0.06)


@contextlib.contextmanager
def changed(read, write, value):
    before = read()
    write(value)
    try:
        yield
        assert read() == value
    finally:
        write(before)


TRAINING_SETTINGS = {
    "autocast": lambda: torch.autocast(DEVICE, torch.bfloat16),
    "tf32": lambda: changed(
        torch.get_float32_matmul_precision, torch.set_float32_matmul_precision, "medium"
    ),
    "default type": lambda: changed(
        torch.get_default_dtype, torch.set_default_dtype, torch.bfloat16
    ),
}


@pytest.mark.parametrize("setting", TRAINING_SETTINGS)
@pytest.mark.parametrize("metric", ["bertscore", "bartscore"])
def test_a_training_scripts_precision_does_not_reach_the_scores(
    tiny_models, either_kernel, metric, setting
):
    expected = values(ours(metric, tiny_models[metric], PAIRS))
    with TRAINING_SETTINGS[setting]():
        results = ours(metric, tiny_models[metric], PAIRS)
    assert values(results) == pytest.approx(expected, abs=2e-6)
