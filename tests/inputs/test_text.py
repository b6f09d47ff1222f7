"""Decoding: what was saved is what is read."""

import pytest

from layscore.inputs import records
from layscore.inputs.text import decode
from layscore.wording import visible
from tests.inputs.samples import jsonl, write


@pytest.mark.parametrize("text", ["Hi.\n", "a\n", "α β γ δ ε ζ η θ\n", "IL-1β, TNF-α (±5 µm)…\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_short_or_odd_unicode_is_never_taken_for_another_encoding(text, encoding):
    assert decode(text.encode(encoding)) == (text, True)


@pytest.mark.parametrize("text", ["Cafés\n", "“CAFÉ”\n"])
def test_short_windows_text_is_read_as_such(text):
    assert decode(text.encode("cp1252")) == (text, False)


def test_real_summaries_are_read_as_utf8_a_few_at_a_time(shared_data):
    for path in shared_data.glob("systems/*-3shot/submission/*.txt"):
        for line in path.read_bytes().splitlines(keepends=True):
            assert line.isascii() or decode(line).text == line.decode()


def test_line_numbers_run_on_from_block_to_block(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "_BLOCK_BYTES", 25)
    write(tmp_path, {"a.jsonl": jsonl({"id": n, "summary": "Café."} for n in range(1, 9))})
    found = records.stream_records(tmp_path / "a.jsonl")
    assert [(line, record["id"]) for line, record in found] == [(n, n) for n in range(1, 9)]


def test_control_and_direction_characters_are_spelt_out():
    assert visible("a\x1b[2J\u202eb\r\x9b\ud800") == r"a\x1b[2J\u202eb\r\x9b\ud800"
    assert visible("é 青\tشکر\u200cها\n") == "é 青\tشکر\u200cها\n"
