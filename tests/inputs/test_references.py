import gzip
import traceback

import pytest

from layscore.errors import SetupError, SubmissionError
from layscore.inputs.references import load_references
from layscore.inputs.submission import read_submission
from layscore.inputs.types import DatasetRules, Example, InputRules
from layscore.protocols import load_protocol
from tests.inputs.samples import ELIFE, PLOS, RULES, jsonl, write

ONLY_PLOS = InputRules((PLOS,), left_out=(ELIFE,))
CONTROLLED = load_protocol("biolaysumm-2023-controlled").input_rules()
RECORD = {"id": "a", "lay_summary": " Café. ", "article": "First line .\nSecond . \n"}
EXAMPLE = Example("", " Café. ", "First line .\nSecond . \n", id="a", abstract="First line .")
TEXT = jsonl([RECORD])


def load(tmp_path, content, name="PLOS_val.jsonl", **options):
    return load_references(write(tmp_path, {name: content}), ONLY_PLOS, **options).examples["plos"]


@pytest.mark.parametrize(
    "name", ["PLOS_val.jsonl", "plos_TEST.JSONL", "test-Plos.jsonl.gz", "plos.jsonl.txt"]
)
def test_official_records_load_unaltered_under_usual_names(tmp_path, name):
    write(tmp_path, {"._PLOS_val.jsonl": b"\0", "explosion.jsonl": "", "plos.txt": ""})
    content = gzip.compress(TEXT.encode()) if name.endswith(".gz") else TEXT
    assert load(tmp_path, content, name) == (EXAMPLE,)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("end", ["", "\r\n", "\r", "\n\n \n"])
def test_encodings_and_line_ends(tmp_path, encoding, end):
    assert load(tmp_path, (end + TEXT.replace("\n", end)).encode(encoding)) == (EXAMPLE,)


@pytest.mark.parametrize("field", ["summary", "reference", "Lay_Summary"])
def test_the_2025_field_names(tmp_path, field):
    record = {"id": "a", field: RECORD["lay_summary"], "document": RECORD["article"]}
    assert load(tmp_path, jsonl([record])) == (EXAMPLE,)


def test_only_the_reference_is_required(tmp_path):
    examples = load(tmp_path, '{"summary": "One\u2028two."}\n\n{"summary": "Two.", "id": null}')
    assert examples == (
        Example(id="1", reference="One\u2028two."),
        Example(id="2", reference="Two."),
    )


def test_public_inputs_need_no_reference(tmp_path):
    text = jsonl([{"id": 7, "article": "A .", "abstract": "B .", "summary": ""}])
    assert load(tmp_path, text, need_reference=False) == (
        Example(source="A .", id="7", abstract="B ."),
    )


def test_a_protocol_can_name_the_fields(tmp_path):
    rules = InputRules((DatasetRules("news", "News", "news", "Gist", "body"),))
    write(tmp_path, {"news.jsonl": jsonl([{**RECORD, "Gist": "G.", "body": "B."}])})
    assert load_references(tmp_path, rules).examples["news"] == (
        Example("", "G.", "B.", (), "a", "B."),
    )


@pytest.mark.parametrize("abstract", [{}, {"abstract": "Its own field ."}])
def test_the_controlled_task_reads_two_answers_from_one_file(tmp_path, abstract):
    write(tmp_path, {"test.jsonl": jsonl([{**RECORD, **abstract}])})
    examples = load_references(tmp_path, CONTROLLED).examples
    assert examples["abstract"][0].reference == abstract.get("abstract", "First line .")
    assert examples["laysumm"][0].reference == " Café. "


@pytest.mark.parametrize("given", ["", "anything.jsonl.gz"])
def test_a_one_file_protocol_takes_the_only_file_or_the_file_itself(tmp_path, given):
    write(tmp_path, {"anything.jsonl.gz": gzip.compress(TEXT.encode())})
    references = load_references(tmp_path / given, load_protocol("wcep").input_rules())
    assert references.examples["wcep"] == (EXAMPLE,)


@pytest.mark.parametrize("given", ["", "eLife_val.jsonl"])
def test_one_datasets_file_is_never_taken_for_anothers(tmp_path, given):
    write(tmp_path, {"eLife_val.jsonl": TEXT})
    with pytest.raises(SetupError, match=r"no references for PLOS.*found eLife_val\.jsonl"):
        load_references(tmp_path / given, load_protocol().input_rules(["plos"]))


def test_a_dataset_whose_name_is_part_of_anothers(tmp_path):
    rules = InputRules(tuple(DatasetRules(name, name, name) for name in ("news", "news-long")))
    files = load_references(write(tmp_path, {"news.jsonl": TEXT, "news_long.jsonl": TEXT}), rules)
    assert [path.name for path in files.files.values()] == ["news.jsonl", "news_long.jsonl"]


@pytest.mark.parametrize(
    ("files", "fault"),
    [
        ({"PLOS_val.jsonl": TEXT, "PLOS_test.jsonl": TEXT}, r"PLOS_test.*PLOS_val.*both"),
        ({"plos_elife.jsonl": TEXT}, "no references for PLOS"),
        ({"plos.parquet": b"PAR1\x15", "elife.jsonl": TEXT}, "Parquet file"),
        ({"plos.jsonl": "\n", "elife.jsonl": TEXT}, "no records"),
        ({"plos.jsonl.gz": gzip.compress(TEXT.encode())[:-12], "elife.jsonl": TEXT}, "cut short"),
    ],
)
def test_a_bad_folder_is_a_setup_error(tmp_path, files, fault):
    with pytest.raises(SetupError, match=fault):
        load_references(write(tmp_path, files), RULES)


@pytest.mark.parametrize(
    "record",
    [
        b'{"summary": "HIDDEN',
        b'["HIDDEN"]',
        b'{"summary": "HIDDEN caf\xe9"}',
        b'{"summary": "HIDDEN \\ud83d"}',
        b'{"target": ["HIDDEN", "HIDDEN"]}',
        b'{"summary": ["HIDDEN", 7]}',
        b'{"summary": "nan", "article": "HIDDEN"}',
        b'{"summary": "So.", "HIDDEN": 1, "HIDDEN": 2}',
        b'{"summary": " ", "article": "HIDDEN"}',
        b'{"HIDDEN": "HIDDEN"}',
        b'{"summary": "HIDDEN", "reference": "HIDDEN too"}',
        b'{"summary": "HIDDEN", "id": "a"}',
        b'{"summary": "HIDDEN", "id": ["HIDDEN"]}',
        b'{"summary": "HIDDEN", "articles": [{"HIDDEN": 1}]}',
    ],
)
def test_a_bad_record_is_named_and_never_quoted(tmp_path, record):
    with pytest.raises(SetupError, match=r"PLOS_val\.jsonl, line 3: ") as caught:
        load(tmp_path, TEXT.encode() + b"\n" + record, hidden=True)
    assert "HIDDEN" not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    ("own", "given", "accepted"),
    [
        ([7, 8], ["8", 7.0], True),
        (["7", "8"], [8, 7], True),
        ([None, None], [2, 1], True),
        ([None, None], [1, 0], True),
        ([1, 2], [1, 0], False),
        ([None, None], [2, 0], False),
    ],
)
def test_numbers_as_ids(tmp_path, own, given, accepted):
    write(tmp_path, {"ref/plos.jsonl": jsonl({"id": key, "summary": "So."} for key in own)})
    records = [{"id": given[0], "summary": "Second."}, {"id": given[1], "summary": "First."}]
    arguments = (
        write(tmp_path / "res", {"plos.jsonl": jsonl(records)}),
        load_references(tmp_path / "ref", ONLY_PLOS),
        ONLY_PLOS,
    )
    if accepted:
        assert read_submission(*arguments).summaries["plos"] == ("First.", "Second.")
    else:
        with pytest.raises(SubmissionError, match="Unknown ids: 0"):
            read_submission(*arguments)
