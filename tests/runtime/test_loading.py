"""When weights load, and which checkpoints are refused."""

import shutil

import pytest

from layscore import SetupError
from layscore.metrics import Context, load_metric
from layscore.runtime.checkpoints import locate
from layscore.runtime.model import Model
from layscore.runtime.runtime import Runtime
from tests.plain_loops import ours
from tests.runtime.pairs import PAIRS


def test_weights_that_would_be_random_are_refused(tiny_models):
    with pytest.raises(SetupError, match="lacks weights"):
        ours("factcc", tiny_models["bertscore"], PAIRS, consistent_label=0)


def test_a_model_without_its_tokenizer_is_refused(tiny_models, tmp_path):
    for name in ("config.json", "model.safetensors"):
        shutil.copy(tiny_models["bertscore"] / name, tmp_path)
    with pytest.raises(SetupError, match="no tokenizer"):
        ours("bertscore", tmp_path, [])


@pytest.mark.parametrize(("metric", "other"), [("bertscore", "bartscore"), ("bartscore", "factcc")])
def test_a_model_of_the_wrong_kind_is_refused_before_any_work(tiny_models, metric, other):
    with pytest.raises(SetupError, match=tiny_models[other].name):
        ours(metric, tiny_models[other], [])


@pytest.mark.parametrize("metric", ["bertscore", "bartscore", "factcc", "support"])
def test_weights_load_at_the_first_pair_and_stay(tiny_models, monkeypatch, metric):
    built, build = [], Model.build
    monkeypatch.setattr(Model, "build", lambda *args: built.append(1) or build(*args))
    module, context = load_metric(metric), Context(Runtime(), locate(str(tiny_models[metric])))
    for pairs, loads in (([], 0), (PAIRS[:1], 1), (PAIRS[1:2], 1)):
        assert len(list(module.score(pairs, module.Options(model="m"), context))) == len(pairs)
        assert len(built) == loads
