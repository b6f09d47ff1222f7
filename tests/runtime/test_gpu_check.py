import pytest

from benchmarks import gpu_check
from tests import tiny_models as tiny

ARGUMENTS = ["--device", "cpu", "--examples", "2", "--compared", "1", "--layers", "1"]


@pytest.fixture(autouse=True)
def narrow_models(monkeypatch):
    encoder = {key: value for key, value in tiny.ENCODER.items() if "layers" not in key}
    seq2seq = {key: value for key, value in tiny.SEQ2SEQ.items() if "layers" not in key}
    for metric, (architecture, shape) in gpu_check.SHAPES.items():
        narrow = shape | (seq2seq if metric == "BARTScore" else encoder) | {"vocab_size": 5005}
        narrow.pop("init_std" if metric == "BARTScore" else "initializer_range")
        monkeypatch.setitem(gpu_check.SHAPES, metric, (architecture, narrow))


def test_the_cpu_agrees_with_itself(capsys):
    assert gpu_check.main(ARGUMENTS) == 0
    assert capsys.readouterr().out.count("\nok ") == 6


def test_a_device_that_rounds_fails(monkeypatch, capsys):
    monkeypatch.setattr(gpu_check, "LAYERS", {"BERTScore": 1})
    monkeypatch.setitem(gpu_check.TOLERANCES, "bf16", 1e-9)
    assert gpu_check.main(ARGUMENTS) == 1
    assert "FAIL BERTScore bf16" in capsys.readouterr().out
