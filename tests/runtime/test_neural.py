"""The neural metrics equal plain loops and the original libraries, on tiny models."""

import json

import pytest
import torch
import transformers
from safetensors.torch import load_file

from layscore import SetupError
from layscore.metrics import Pair, factcc
from layscore.metrics._classifier import ClaimClassifier
from layscore.runtime.checkpoints import locate
from layscore.runtime.runtime import Runtime
from tests import edition_models
from tests import plain_loops as plain
from tests import tiny_models as tiny
from tests.plain_loops import ours, values
from tests.runtime.pairs import PAIRS
from tests.tiny_models import TEXT

SENTENCES = "Mice grew.", "Mice </s> grew <pad>.", TEXT, "x y z " * 200


CLAIMS = [(TEXT * n, claim) for n in (1, 20) for claim in SENTENCES]


def test_bertscore_equals_a_plain_loop(tiny_models, either_kernel):
    pairs = [*PAIRS, Pair("Cells <pad> divide </s> fast<pad>", "Cells divide.")]
    results = ours("bertscore", tiny_models["bertscore"], pairs, layer=2)
    expected = plain.bertscore(tiny_models["bertscore"], pairs, layer=2)
    assert values(results) == pytest.approx(expected, abs=1e-5)
    assert [result.cut for result in results] == [False] * 5 + [True, False]


@pytest.mark.parametrize("architecture", ["BertModel", "ElectraModel"])
def test_bertscore_equals_the_library_on_other_encoders(tmp_path, architecture):
    import bert_score

    tokenizer = tiny.word_tokenizer()
    tokenizer.model_max_length = 512
    folder = tiny.build(tmp_path / "m", architecture, tokenizer, **tiny.ENCODER)
    summaries, references = [p.summary for p in PAIRS], [p.reference for p in PAIRS]
    # The library takes any path that holds "t5" for T5, so give it one that cannot.
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path)
        expected = bert_score.score(summaries, references, "m", num_layers=2, batch_size=1)[2]
    results = ours("bertscore", folder, PAIRS, layer=2)
    assert values(results) == pytest.approx(expected.tolist(), abs=1e-5)


@pytest.mark.parametrize("ending", ["", "\n"])
def test_bartscore_is_the_models_own_loss(tiny_models, either_kernel, ending):
    results = ours("bartscore", tiny_models["bartscore"], PAIRS, append_newline=bool(ending))
    expected = plain.negative_loss(tiny_models["bartscore"], PAIRS, 1024, ending=ending)
    assert values(results) == pytest.approx(expected, abs=1e-5)
    assert [result.cut for result in results] == [False] * 5 + [True]


def test_a_literal_pad_counts_but_costs_nothing_as_in_the_official_scorer(tiny_models):
    model, tokenizer = plain.load(tiny_models["bartscore"], "AutoModelForSeq2SeqLM")
    source, labels = (tokenizer(t, return_tensors="pt").input_ids for t in (TEXT, "A <pad> b."))
    logits = model(source, labels=labels).logits[0]
    loss = torch.nn.functional.cross_entropy(logits, labels[0], ignore_index=1, reduction="sum")
    results = ours("bartscore", tiny_models["bartscore"], [Pair("A <pad> b.", source=TEXT)])
    assert values(results) == pytest.approx([-loss.item() / labels.shape[1]], abs=1e-5)


def test_led_is_the_models_own_loss(tmp_path, either_kernel):
    folder = tiny.build_led(tmp_path)
    results = ours("bartscore", folder, PAIRS, max_tokens=8192)
    assert values(results) == pytest.approx(plain.negative_loss(folder, PAIRS, 2048, 512), abs=1e-5)


def test_any_seq2seq_model_loads(tmp_path):
    sizes = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2}
    ids = {"decoder_start_token_id": 1, "pad_token_id": 1, "eos_token_id": 2}
    folder = tiny.build(
        tmp_path, "T5ForConditionalGeneration", tiny.byte_tokenizer(), **sizes, **ids
    )
    results = ours("bartscore", folder, PAIRS, max_tokens=64)
    assert values(results) == pytest.approx(plain.negative_loss(folder, PAIRS, 64), abs=1e-5)


@pytest.mark.parametrize(
    ("architecture", "tokenizer", "settings"),
    [
        ("Bert", tiny.word_tokenizer, tiny.ENCODER),
        ("DebertaV2", tiny.word_tokenizer, {**tiny.ENCODER, "pooler_hidden_size": 32}),
        ("Electra", tiny.word_tokenizer, tiny.ENCODER),
        ("Roberta", tiny.byte_tokenizer, {**tiny.ENCODER, "max_position_embeddings": 514}),
        ("Bart", tiny.byte_tokenizer, tiny.SEQ2SEQ),
    ],
)
def test_classifiers_equal_a_plain_loop(tmp_path, either_kernel, architecture, tokenizer, settings):
    name = f"{architecture}ForSequenceClassification"
    folder = tiny.build(tmp_path, name, tokenizer(), **settings, **tiny.NLI)
    classifier = ClaimClassifier(locate(str(folder)), Runtime(), 512, None)
    verdicts = list(classifier.judge(CLAIMS).values())
    expected = plain.class_log_probabilities(folder, CLAIMS)
    assert (plain.our_log_probabilities(folder, CLAIMS) - expected).abs().max() < 1e-4
    assert [verdict.likeliest for verdict in verdicts] == expected.argmax(1).tolist()
    assert [verdict.cut for verdict in verdicts] == [False, False, False, True] * 2


def test_albert_gets_its_token_types(tmp_path):
    folder = edition_models.build_summac(tmp_path)
    model, tokenizer = plain.load(folder, "AutoModelForSequenceClassification")
    inputs = tokenizer("The mice grew.", "Mice grew.", return_token_type_ids=True)
    typed = model(**{name: torch.tensor([row]) for name, row in inputs.items()}).logits
    untyped = model(torch.tensor([inputs.input_ids])).logits
    pair = Pair("Mice grew.", source="The mice grew.")
    assert (typed.softmax(1) - untyped.softmax(1))[0, 0].abs() > 1e-3
    found = values(ours("entailment", folder, [pair], consistent_label=0))
    assert found == pytest.approx([typed.softmax(1)[0, 0].item()], abs=1e-5)


@pytest.fixture(scope="module")
def undecided(tmp_path_factory):
    """A classifier that accepts some sentences and not others."""
    folder = tiny.build(
        tmp_path_factory.mktemp("undecided"),
        "BertForSequenceClassification",
        tiny.word_tokenizer(),
        **tiny.ENCODER,
    )
    sentences = [f"The {word} grew." for word in ("mice", "cells", "genes", "fly", "brain")]
    logits = plain.class_log_probabilities(folder, [(TEXT, s) for s in sentences])
    margins = (logits[:, 0] - logits[:, 1]).sort().values
    model, _ = plain.load(folder, "AutoModelForSequenceClassification")
    model.classifier.bias[0] -= margins[2:4].mean()
    model.save_pretrained(folder)
    return folder, [Pair(" ".join(sentences), source=TEXT)]


@pytest.mark.parametrize(("label", "share"), [(0, 2 / 5), ("label_1", 3 / 5)])
def test_factcc_is_the_share_of_sentences_in_the_named_class(undecided, label, share):
    assert values(ours("factcc", *undecided, consistent_label=label)) == pytest.approx([share])


def test_factcc_never_guesses_the_class(undecided):
    with pytest.raises(SetupError, match="consistent_label"):
        ours("factcc", undecided[0], [])


def test_the_original_factcc_layout_loads(undecided, tmp_path, monkeypatch):
    folder, pairs = undecided
    config = json.loads((folder / "config.json").read_text())
    old = {key: config[key] for key in (*tiny.ENCODER, "vocab_size", "type_vocab_size")}
    old |= {"finetuning_task": "factcc_generated", "num_labels": 2, "torchscript": False}
    (tmp_path / "config.json").write_text(json.dumps(old))
    torch.save(load_file(folder / "model.safetensors"), tmp_path / "pytorch_model.bin")
    options = factcc.Options(model=str(tmp_path))
    assert options.downloads(options.model, tmp_path) == ["google-bert/bert-base-uncased"]
    vocabulary = transformers.AutoTokenizer.from_pretrained(folder).get_vocab()
    (bert := tmp_path / "bert").mkdir()
    (bert / "vocab.txt").write_text("\n".join(sorted(vocabulary, key=vocabulary.get)))
    monkeypatch.setattr(factcc, "fetch_files", lambda *_: bert)
    assert values(ours("factcc", tmp_path, pairs)) == pytest.approx([2 / 5])
    (bert / "vocab.txt").rename(tmp_path / "vocab.txt")
    assert options.downloads(options.model, tmp_path) == []
    assert values(ours("factcc", tmp_path, pairs)) == pytest.approx([2 / 5])
