import random
from types import SimpleNamespace
from unittest import mock

import pytest
import torch

from layscore.metrics import alignscore
from layscore.metrics._classifier import ClaimClassifier
from layscore.metrics._passages import AlignScoreModel, Claim
from layscore.runtime import kernels
from layscore.runtime.checkpoints import locate
from layscore.runtime.runtime import Runtime
from layscore.runtime.screening import Screen
from tests import edition_models
from tests.tiny_models import ENCODER, TEXT, build, word_tokenizer


def from_zero(values):
    return {item: abs(value) for item, value in values.items()}


def screen_with(error):
    """Each item is its own exact value. Also returns the items that were computed exactly."""
    exactly = []

    def compute(model, items):
        if model.dtype == torch.bfloat16:
            return {item: item + error(item) for item in items}
        exactly.extend(items)
        return {item: item for item in items}

    with mock.patch.object(kernels, "bfloat16_pays", lambda device: True):
        return Screen(SimpleNamespace(dtype=torch.float32, device=None), compute), exactly


def spread(count, width=8, seed=0):
    draw = random.Random(seed)
    return [draw.uniform(-width, width) for _ in range(count)]


@pytest.mark.parametrize("size", [0.02, 0.2])
def test_errors_that_would_flip_verdicts_widen_the_margin_until_none_does(size):
    draw, items = random.Random(1), spread(2000)
    screen, exactly = screen_with(lambda item: draw.uniform(-size, size))
    values = screen.log_odds(items, from_zero)
    assert [values[item] > 0 for item in items] == [item > 0 for item in items]
    assert len(exactly) < 400


@pytest.mark.parametrize("error", [0.5, float("nan")])
def test_a_failed_check_gives_float32_from_then_on(error):
    screen, _ = screen_with(lambda item: error)
    for seed in (0, 1):
        items = spread(200, seed=seed)
        assert screen.log_odds(items, from_zero) == {item: item for item in items}
    assert screen.screened == 0


def test_large_errors_far_from_the_boundary_are_found_by_the_sample():
    screen, _ = screen_with(lambda item: -6 if item > 2 else 0)
    items = [item for item in spread(400) if not 5.5 < item < 6.5]
    assert screen.log_odds(items, from_zero) == {item: item for item in items}


def test_screening_stops_where_most_lie_close_and_skips_a_small_run():
    screen, _ = screen_with(lambda item: 0.001)
    for seed, count in enumerate((10, 100, 100)):
        screen.log_odds(spread(count, width=0.1, seed=seed), from_zero)
    assert screen.screened == 100


def sentences(count):
    draw = random.Random(0)
    return [" ".join(draw.sample(TEXT.split(), 8)) for _ in range(count)]


def both_ways(monkeypatch, make):
    """Without screening and with it, whatever the processor."""
    for gains in (False, True):
        monkeypatch.setattr(kernels, "bfloat16_pays", lambda device, gains=gains: gains)
        yield make()


def test_a_screened_classifier_gives_float32s_verdicts(tmp_path, monkeypatch):
    settings = {**ENCODER, "num_hidden_layers": 1, "id2label": {0: "CORRECT", 1: "INCORRECT"}}
    folder = build(tmp_path, "BertForSequenceClassification", word_tokenizer(), **settings)
    plain, screened = both_ways(
        monkeypatch, lambda: ClaimClassifier(locate(str(folder)), Runtime("cpu"), 512, None)
    )
    claims = list(zip(sentences(300), reversed(sentences(300)), strict=True))
    pairs = plain.encode(claims).values()
    expected = {pair: row[0] >= row[1] for pair, row in plain.log_probabilities(pairs).items()}
    assert len(set(expected.values())) == 2
    assert screened.verdicts(pairs) == expected
    assert 0 < screened.screen.confirmed < screened.screen.screened / 2


def test_screened_alignscore_gives_float32s_best_chunk(tmp_path, monkeypatch):
    file = edition_models.build_alignscore(tmp_path, gain=1.5)
    checkpoint = alignscore.Options(model="").locate(str(file), tmp_path)
    judges = list(both_ways(monkeypatch, lambda: AlignScoreModel(checkpoint, Runtime("cpu"))))
    texts = sentences(36)
    claims = [Claim(text, tuple(texts[6:]), ("only_first",) * 30) for text in texts[:6]]
    plain, screened = ([max(row) for row in judge.entailments(claims)] for judge in judges)
    assert screened == pytest.approx(plain, abs=1e-6)
    assert judges[1].screen.screened == 180
