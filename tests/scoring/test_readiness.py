import shutil

import pytest
import torch
from safetensors.torch import load_file, save_file

from layscore.cli.main import main


def cut_off(weights):
    weights.write_bytes(weights.read_bytes()[:-100])


def without(part):
    def remove(weights):
        kept = {name: t.clone() for name, t in load_file(weights).items() if part not in name}
        save_file(kept, weights)

    return remove


def not_numbers(weights):
    save_file({name: t * torch.nan for name, t in load_file(weights).items()}, weights)


@pytest.mark.parametrize(
    ("metric", "damage", "cause"),
    [
        ("bertscore", cut_off, "cannot be loaded"),
        ("bartscore", cut_off, "cannot be loaded"),
        ("factcc", without("pooler"), "lacks weights: bert.pooler"),
        ("bertscore", without("layer.1.output.dense.bias"), "lacks weights"),
        ("bartscore", without("decoder.layers.1.fc1"), "lacks weights"),
        ("bertscore", not_numbers, "not a number"),
        ("factcc", not_numbers, "gave no number"),
    ],
)
def test_a_damaged_model_is_not_ready(tiny_models, tmp_path, capsys, metric, damage, cause):
    folder = shutil.copytree(tiny_models[metric], tmp_path / "copy")
    command = ["models", "--metrics", metric, "--model", f"{metric}={folder}"]
    assert main(command) == 0
    assert "is ready" in capsys.readouterr().out
    damage(folder / "model.safetensors")
    assert main(command) == 4
    out, err = capsys.readouterr()
    assert "is ready" not in out
    assert cause in err


def test_an_image_can_leave_out_the_models_that_travel_apart(capsys):
    command = ["models", "--metrics", "rouge,bertscore", "--model", "bertscore=./absent"]
    assert main(command) == 4
    assert main([*command, "--skip-local"]) == 0
    assert "absent is named by a path, and was not tried" in capsys.readouterr().out
