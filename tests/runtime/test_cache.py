import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import layscore
from layscore.metrics._bartscore_network import BartScoreModel
from layscore.metrics._bertscore_network import BertScoreModel
from layscore.runtime.cache import Cache, content_key
from tests import tiny_models as tiny
from tests.workspace import summary, tiny_protocol, write_references, write_submission


def entries(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


@pytest.fixture
def score(tmp_path, tiny_models):
    references = write_references(tmp_path / "ref", tiny_protocol(tiny_models))

    def run(make_summary=summary, **options):
        submission = write_submission(tmp_path / "res", make_summary)
        options = {"cache": tmp_path / "cache", "metrics": "bertscore,bartscore", **options}
        return layscore.evaluate(submission, references, **options).scores

    return run


@pytest.fixture
def work(monkeypatch):
    """How many texts each network has run on."""
    counts = {"embed": 0, "encode": 0, "decode": 0}

    def count(owner, name):
        real = getattr(owner, f"_{name}")

        def counted(self, *args):
            counts[name] += len(args[-1])
            return real(self, *args)

        monkeypatch.setattr(owner, f"_{name}", counted)

    count(BertScoreModel, "embed")
    count(BartScoreModel, "encode")
    count(BartScoreModel, "decode")
    return counts


def test_a_resubmission_pays_only_for_its_changed_line(score, work):
    def changed(topic):
        return "Bees sleep." if topic == "bees" else summary(topic)

    first = score()
    assert work == {"embed": 10, "encode": 5, "decode": 5}
    assert score() == first
    second = score(changed)
    assert work == {"embed": 11, "encode": 5, "decode": 6}
    assert second == pytest.approx(score(changed, cache=False), abs=1e-4)


def test_a_killed_run_resumes(score, work, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(
            BartScoreModel, "_decode", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt)
        )
        score()
    score()
    assert work == {"embed": 10, "encode": 5, "decode": 5}


def test_precision_and_weights_are_part_of_the_key(score, tmp_path):
    exact = score()
    assert score(precision="bf16") == score(precision="bf16", cache=False) != exact
    seen = []
    for seed in (1, 2):  # the same folder, trained further
        model = tiny.build_led(tmp_path / "led", seed)
        seen.append(score(models={"bartscore": model})["BARTScore"])
    assert seen[0] != seen[1] == score(models={"bartscore": model}, cache=False)["BARTScore"]


@pytest.mark.parametrize("damage", ["empty", "cut", "flipped", "swapped"])
def test_damage_never_changes_a_score(score, tmp_path, damage):
    expected = score()
    files = entries(tmp_path / "cache")
    contents = [path.read_bytes() for path in files]
    for index, (path, old) in enumerate(zip(files, contents, strict=True)):
        flipped = old[:-40] + bytes([old[-40] ^ 1]) + old[-39:]
        ways = {"empty": b"", "cut": old[:-9], "flipped": flipped, "swapped": contents[index - 1]}
        path.write_bytes(ways[damage])
    assert score() == expected


def test_a_full_or_unusable_cache_never_fails_a_score(score, tmp_path, monkeypatch, caplog):
    expected = score(cache=False)
    (tmp_path / "file").touch()
    assert score(cache=tmp_path / "file") == expected
    assert caplog.text.count(f"Cannot write to the cache in {tmp_path / 'file'}") == 1

    def no_space(path, content):
        path.touch()
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", no_space)
    assert score() == expected
    assert entries(tmp_path / "cache") == []


def test_the_bound_removes_the_longest_unused_and_no_strangers(tmp_path):
    stranger = tmp_path / "layscore-v1" / "ab" / "notes.txt"
    stranger.parent.mkdir(parents=True)
    stranger.touch()
    os.utime(stranger, (0, 0))
    cache = Cache(tmp_path, max_bytes=40 * 8192)
    for number in range(100):
        key = content_key(number)
        cache.put(key, b"x" * 4000)
        os.utime(tmp_path / "layscore-v1" / key[:2] / key, (number, number))
        assert cache.get(content_key(0)) is not None
        assert len(entries(tmp_path)) <= 41
    assert cache.get(content_key(1)) is None
    assert cache.get(content_key(99)) == b"x" * 4000
    assert stranger.exists()


def test_concurrent_runs_see_whole_entries_or_none(tmp_path):
    def use(_):
        cache = Cache(tmp_path, max_bytes=400_000)
        for number in range(60):
            content = bytes([number]) * 20_000
            cache.put(content_key(number), content)
            yield cache.get(content_key(number)) in (content, None)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(lambda worker: all(use(worker)), range(4)))


def test_a_read_only_cache_is_read_and_left_alone(tmp_path):
    Cache(tmp_path).put(content_key(1), b"one")
    cache = Cache(tmp_path, read_only=True)
    cache.put(content_key(2), b"two")
    assert (cache.get(content_key(1)), len(entries(tmp_path))) == (b"one", 1)
