"""A score is the same in any batch, also when a full GPU makes batches smaller."""

from unittest import mock

import pytest
import torch

from layscore import SetupError
from layscore.runtime import devices
from layscore.runtime import model as model_module
from layscore.runtime.model import Model
from tests.plain_loops import ours, values
from tests.runtime.pairs import PAIRS


@pytest.mark.parametrize("metric", ["bertscore", "bartscore"])
def test_batch_mates_do_not_matter(tiny_models, metric):
    alone = [values(ours(metric, tiny_models[metric], [pair]))[0] for pair in PAIRS]
    assert values(ours(metric, tiny_models[metric], PAIRS)) == pytest.approx(alone, abs=2e-6)


FULL = [
    torch.OutOfMemoryError(),
    torch.AcceleratorError("CUDA error: out of memory"),
    RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
    RuntimeError("CUDA error: CUBLAS_STATUS_NOT_INITIALIZED when calling `cublasCreate(handle)`"),
    RuntimeError("cuDNN error: CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED"),
]


def limit_memory(monkeypatch, most_texts, error=FULL[0]):
    real, refused = Model.run, []

    def run(self, network, batch, **inputs):
        if len(batch) > most_texts:
            refused.append(len(batch))
            raise error
        return real(self, network, batch, **inputs)

    monkeypatch.setattr(Model, "run", run)
    return refused


@pytest.mark.parametrize("error", FULL)
def test_out_of_memory_retries_with_smaller_batches(tiny_models, monkeypatch, error):
    expected = values(ours("bertscore", tiny_models["bertscore"], PAIRS))
    refused = limit_memory(monkeypatch, 1, error)
    results = ours("bertscore", tiny_models["bertscore"], PAIRS)
    assert refused
    assert values(results) == pytest.approx(expected, abs=2e-6)


@pytest.mark.parametrize("error", FULL)
def test_a_gpu_too_full_for_the_weights_is_not_the_checkpoints_fault(tiny_models, error):
    full = mock.patch.object(devices, "place", side_effect=error)
    with full, pytest.raises(SetupError, match="too little free memory"):
        ours("bertscore", tiny_models["bertscore"], PAIRS)


def test_another_fault_of_the_gpu_is_not_retried(tiny_models, monkeypatch):
    refused = limit_memory(monkeypatch, 0, torch.AcceleratorError("CUDA error: illegal address"))
    with pytest.raises(torch.AcceleratorError):
        ours("bertscore", tiny_models["bertscore"], PAIRS)
    assert len(refused) == 1


def test_out_of_memory_on_one_text_says_what_to_do(tiny_models, monkeypatch):
    limit_memory(monkeypatch, 0)
    with pytest.raises(SetupError, match="--device cpu"):
        ours("bertscore", tiny_models["bertscore"], PAIRS)


@pytest.mark.parametrize("metric", ["bertscore", "bartscore", "support"])
def test_a_gpus_padded_batches_give_the_same_scores(tiny_models, monkeypatch, metric):
    expected = values(ours(metric, tiny_models[metric], PAIRS))
    monkeypatch.setitem(model_module._MOST_PADDING, "cpu", 10_000)
    monkeypatch.setitem(model_module._TOKEN_BUDGETS, "cpu", 32_768)
    assert values(ours(metric, tiny_models[metric], PAIRS)) == pytest.approx(expected, abs=2e-6)
