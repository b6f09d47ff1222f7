"""Each limit, at its edge. benchmarks/checking.py measures the time and memory of refusals."""

import struct
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from layscore.inputs import limits
from layscore.inputs.unusable import fault_of
from layscore.sentences import split_sentences
from tests.inputs.samples import CLEAN, SUMMARIES, lines, read, refusal_of, with_plos, write, zipped


def first(text):
    return with_plos(lines([text, *SUMMARIES["plos"][1:]]))


def nested(depth):
    data = zipped(CLEAN)
    for _ in range(depth - 1):
        data = zipped({"inner.zip": data})
    return data


def with_stated_size(data, size):
    """The zip, with another unpacked size stated for its first member."""
    at = data.index(b"PK\x01\x02") + 24
    return data[:at] + struct.pack("<I", size) + data[at + 4 :]


EDGES = {
    "100,000 characters": lambda more: first(("word " * 20_000)[:-1] + "s" * (1 + more)),
    "1,000 sentences": lambda more: first("It is so. " * (1_000 + more)),
    "1,000 sentences.": lambda more: first("".join(f"w{n}!?y " for n in range(999 + more))),
    "500 characters without a space": lambda more: first("y" * (500 + more)),
    "200,000": lambda more: with_plos(CLEAN["plos.txt"] + "\n" * (200_000 - 6 + more)),
    "2,000": lambda more: zipped({**CLEAN, **{f"{n}": "" for n in range(1_998 + more)}}),
    "3": lambda more: nested(3 + more),
}


@pytest.mark.parametrize("limit", EDGES)
def test_input_at_a_limit_is_read_and_past_it_is_refused(tmp_path, limit):
    assert len(read(tmp_path, EDGES[limit](0)).summaries["plos"]) == 6
    assert f"limit of {limit}" in refusal_of(tmp_path, EDGES[limit](1))


@given(
    st.lists(st.sampled_from([*".!?\"')]-,a1 \u2003", "So", "Mr", " "]), max_size=12).map("".join)
)
def test_no_usable_summary_splits_into_more_sentences_than_the_limit(text):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(limits, "SUMMARY_SENTENCES", len(split_sentences(f"So{text}".strip())) - 1)
        assert "sentences" in fault_of(f"So{text}".strip())[0]


@pytest.mark.parametrize(
    ("text", "limit"),
    [("word " * 20_000, "980,000 characters"), ("It is so. " * 1_000, "9,800 sentences")],
    ids=["characters", "sentences"],
)
def test_all_summaries_together_have_a_limit(tmp_path, monkeypatch, text, limit):
    upload = {"plos.txt": lines([text] * 6), "elife.txt": lines([text] * 4)}
    monkeypatch.setattr("layscore.checks.find_warnings", lambda *_: [])
    assert read(tmp_path, upload).summaries
    monkeypatch.setattr(limits, "FEWEST_EXAMPLES", 49)
    assert f"10 summaries are past the limit of {limit}" in refusal_of(tmp_path, upload)


@pytest.mark.parametrize(("megabytes", "limit"), [(21, "20 MB"), (101, "100 MB")])
def test_a_stated_size_is_refused_before_unpacking(tmp_path, megabytes, limit):
    upload = with_stated_size(zipped(CLEAN), megabytes * limits.MEGABYTE)
    assert f"limit of {limit}" in refusal_of(tmp_path, upload)


def test_sizes_and_members_add_up_over_inner_zips(tmp_path):
    large = with_stated_size(zipped({"model.bin": ""}), 60 * limits.MEGABYTE)
    assert "100 MB" in refusal_of(tmp_path, zipped({"a.zip": large, "b.zip": large}))
    many = zipped({f"{n}": "" for n in range(1_001)})
    assert "2,000" in refusal_of(tmp_path, zipped({"a.zip": many, "b.zip": many}))


def test_a_large_file_in_a_folder_is_refused_unread(tmp_path):
    with (write(tmp_path / "res", {}) / "plos.txt").open("wb") as file:
        file.truncate(21 * limits.MEGABYTE)
    assert "20 MB" in refusal_of(tmp_path, {})


def test_a_false_size_does_not_unpack_the_member(tmp_path):
    upload = with_stated_size(zipped({"plos.txt": b"a" * 30 * limits.MEGABYTE}), 100)
    tracemalloc.start()
    try:
        assert "damaged" in refusal_of(tmp_path, upload)
        assert tracemalloc.get_traced_memory()[1] < 5 * limits.MEGABYTE
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("name", "content", "fault"),
    [
        ("plos.json", "[" + "[]," * 800_000 + "[]]", "separators"),
        ("plos.json", "[" + '"a",' * 200_000 + '"a"]', "limit of 200,000"),
        ("plos.csv", "summary," * 1_600_000, "separators"),
        ("plos.csv", "summary\n" + "a" * 2_000_001, "cell is too long"),
        (
            "plos.csv",
            "summary," + ",".join(map(str, range(1_000))) + "\nSo" + "," * 1_000,
            "fields",
        ),
        ("plos.json", "[" * 100_000, "nested too deeply"),
    ],
    ids=["lists", "items", "cells", "cell", "fields", "depth"],
)
def test_records_are_bounded(tmp_path, name, content, fault):
    assert fault in refusal_of(tmp_path, with_plos(content, name))
