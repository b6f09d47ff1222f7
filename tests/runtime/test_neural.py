import contextlib
import json
import shutil
from unittest import mock

import pytest
import torch
import transformers
from safetensors.torch import load_file

from layscore import SetupError
from layscore.metrics import Context, Pair, factcc, load_metric
from layscore.metrics._classifier import ClaimClassifier
from layscore.runtime import devices
from layscore.runtime import model as model_module
from layscore.runtime.checkpoints import locate
from layscore.runtime.model import Model
from layscore.runtime.runtime import Runtime
from tests import edition_models
from tests import plain_loops as plain
from tests import tiny_models as tiny
from tests.plain_loops import ours, values
from tests.tiny_models import TEXT

PAIRS = [
    Pair("Mice grow. They sleep.", "The mice grew faster.", TEXT),
    Pair("Flies do not.", "The mice grew faster.", TEXT),
    Pair(TEXT * 2, TEXT[::-1] * 2, TEXT * 30),
    Pair("Café cells — “divide”.", "Cells divide.", "A short article."),
    Pair("Mice grow. They sleep.", "Mice grow. They sleep.", "Another one."),
    Pair("word " * 300 + "end.", TEXT * 9, "a b " * 700),
]
SENTENCES = "Mice grew.", "Mice </s> grew <pad>.", TEXT, "x y z " * 200
CLAIMS = [(TEXT * n, claim) for n in (1, 20) for claim in SENTENCES]
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


@pytest.fixture(params=["fast", "portable"])
def either_kernel(request, monkeypatch):
    monkeypatch.setattr(devices, "onednn_pays", lambda dtype: request.param == "fast")


@pytest.mark.parametrize(
    ("name", "vectors", "chosen"),
    [("AMD EPYC", "AVX512", True), ("AMD EPYC", "AVX2", False), ("Intel Xeon", "AVX512", False)],
)
def test_float32_takes_onednn_only_on_amd_with_avx512(monkeypatch, name, vectors, chosen):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"cpu_name": name}, raising=False)
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: vectors)
    assert devices.onednn_pays(torch.float32) == chosen
    assert devices.onednn_pays(torch.bfloat16)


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


@pytest.mark.parametrize("metric", ["bertscore", "bartscore"])
def test_batch_mates_do_not_matter(tiny_models, metric):
    alone = [values(ours(metric, tiny_models[metric], [pair]))[0] for pair in PAIRS]
    assert values(ours(metric, tiny_models[metric], PAIRS)) == pytest.approx(alone, abs=2e-6)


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


@pytest.mark.parametrize("metric", ["bertscore", "bartscore", "factcc", "support"])
def test_weights_load_at_the_first_pair_and_stay(tiny_models, monkeypatch, metric):
    built, build = [], Model.build
    monkeypatch.setattr(Model, "build", lambda *args: built.append(1) or build(*args))
    module, context = load_metric(metric), Context(Runtime(), locate(str(tiny_models[metric])))
    for pairs, loads in (([], 0), (PAIRS[:1], 1), (PAIRS[1:2], 1)):
        assert len(list(module.score(pairs, module.Options(model="m"), context))) == len(pairs)
        assert len(built) == loads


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
