"""What only a GPU can show. Where there is one, the other tests of the models use it too."""

import warnings

import pytest
import torch

from layscore import SetupError
from layscore.metrics import Pair
from layscore.runtime.cache import Cache
from layscore.runtime.runtime import Runtime
from tests import tiny_models as tiny
from tests.plain_loops import ours, values

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


def pairs(count):
    return [Pair(tiny.TEXT[n:], tiny.TEXT[: 20 + n], tiny.TEXT[n:] * 9) for n in range(count)]


@pytest.mark.parametrize("metric", ["bertscore", "bartscore", "factcc", "support"])
@pytest.mark.parametrize(("writer", "reader"), [("cpu", "cuda"), ("cuda", "cpu")])
def test_both_devices_agree_and_share_a_cache(tiny_models, tmp_path, metric, writer, reader):
    first, second = (
        values(ours(metric, tiny_models[metric], pairs(5), Runtime(device, cache=Cache(tmp_path))))
        for device in (writer, reader)
    )
    assert second == pytest.approx(first, abs=1e-5)


@pytest.mark.parametrize("metric", ["bertscore", "bartscore", "factcc"])
def test_waits_for_the_gpu_do_not_grow_with_the_examples(tiny_models, metric):
    def waits(count):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            torch.cuda.set_sync_debug_mode("warn")
            try:
                ours(metric, tiny_models[metric], pairs(count))
            finally:
                torch.cuda.set_sync_debug_mode("default")
        return sum("called a synchronizing" in str(warning.message) for warning in caught)

    assert waits(2) >= waits(12) > 0


@pytest.fixture
def allow_megabytes():
    def allow(megabytes):
        torch.cuda.empty_cache()
        allowed = torch.cuda.memory_reserved() + megabytes * 1e6
        torch.cuda.set_per_process_memory_fraction(allowed / torch.cuda.mem_get_info()[1])

    yield allow
    torch.cuda.set_per_process_memory_fraction(1.0)


def test_a_full_gpu_takes_smaller_batches_or_says_what_to_do(tmp_path, allow_megabytes):
    sizes = tiny.SEQ2SEQ | {"encoder_ffn_dim": 2**15, "init_std": 0.05}  # 134 MB for one article
    folder = tiny.build(tmp_path, "BartForConditionalGeneration", tiny.byte_tokenizer(), **sizes)
    expected = values(ours("bartscore", folder, pairs(16)))
    allow_megabytes(800)
    failures = torch.cuda.memory_stats()["num_ooms"]
    assert values(ours("bartscore", folder, pairs(16))) == pytest.approx(expected, abs=1e-5)
    assert torch.cuda.memory_stats()["num_ooms"] > failures
    allow_megabytes(60)
    with pytest.raises(SetupError, match="--device cpu"):
        ours("bartscore", folder, pairs(16))
