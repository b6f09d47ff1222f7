import shutil

import pytest

from layscore.metrics import Pair
from layscore.metrics import _bertscore_network as matching
from tests import tiny_models as tiny
from tests.plain_loops import ours, values
from tests.tiny_models import TEXT

PAIR = Pair("Mice grow.", "The mice grew faster.")


def test_several_references_are_matched_as_bert_score_does(tmp_path, monkeypatch):
    import bert_score

    tokenizer = tiny.word_tokenizer()
    tokenizer.model_max_length = 512
    sizes = tiny.ENCODER | {"initializer_range": 0.02}  # so that a token keeps its identity
    folder = tiny.build(tmp_path / "m", "BertModel", tokenizer, **sizes)
    summaries = ["The mice grew faster.", "Cells divide.", "Their sleep did not change.", "A fly."]
    rivals = ["The mice", TEXT, "Scientists studied 12 genes."]
    references = [rivals, rivals, rivals[::-1], ["Genes sleep."]]
    monkeypatch.chdir(tmp_path)  # the library takes any path that holds "t5" for T5
    expected = bert_score.score(summaries, references, "m", num_layers=2, batch_size=1)
    pairs = [Pair(s, r[0], "", tuple(r[1:])) for s, r in zip(summaries, references, strict=True)]
    results = ours("bertscore", folder, pairs, layer=2)
    for name, column in zip(("precision", "recall", "f1"), expected, strict=True):
        assert [r.values[name] for r in results] == pytest.approx(column.tolist(), abs=1e-5)
    precision, recall, f1 = expected  # each at its best, and so not always of one reference
    assert (2 * precision * recall / (precision + recall) - f1).max() > 1e-3


def test_an_empty_text_scores_nothing(tiny_models):
    results = ours("bertscore", tiny_models["bertscore"], [Pair("A.", " "), Pair("", "A.")])
    assert [set(result.values.values()) for result in results] == [{0}, {0}]


def test_the_layer_table_is_bert_scores():
    from bert_score.utils import model2layers

    assert matching._layer_table() == model2layers


@pytest.mark.parametrize(
    "place",
    ["bert_uncased_L-2_H-768_A-12", "models--google--bert_uncased_L-2_H-768_A-12/snapshots/1f3a"],
)
def test_a_folder_that_tells_the_name_takes_its_layer(tiny_models, tmp_path, monkeypatch, place):
    table = {"google/bert_uncased_L-2_H-768_A-12": 2} if "/" in place else {place: 2}
    monkeypatch.setattr(matching, "_layer_table", lambda: table)
    results = ours("bertscore", shutil.copytree(tiny_models["bertscore"], tmp_path / place), [PAIR])
    assert values(results) == values(ours("bertscore", tiny_models["bertscore"], [PAIR], layer=2))
    assert not results[0].remarks


def test_a_layer_that_nobody_chose_is_told(tiny_models):
    [guessed], [chosen] = (
        ours("bertscore", tiny_models["bertscore"], [PAIR], layer=layer) for layer in (None, 3)
    )
    assert guessed.values == chosen.values
    assert "layer 3 of roberta" in guessed.remarks["bertscore-layer"]
    assert not chosen.remarks


def test_a_reference_past_the_window_is_remarked_on(tiny_models):
    pairs = [PAIR, Pair("Mice grow.", TEXT * 9), Pair("Mice grow.", TEXT, "", (TEXT * 9,))]
    results = ours("bertscore", tiny_models["bertscore"], pairs, layer=2)
    assert [list(r.remarks) for r in results] == [[], ["reference-window"], ["reference-window"]]
    assert not any(result.cut for result in results)
