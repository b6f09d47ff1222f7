"""Forms that score exactly as the clean files do."""

import csv
import json

import pytest

from layscore.competition.scoring_program import main as score
from layscore.inputs.lists import submission_from
from layscore.inputs.references import load_references
from layscore.inputs.submission import read_submission
from tests.inputs.samples import (
    CLEAN,
    IDS,
    RECORDS,
    RULES,
    SUMMARIES,
    as_lists,
    jsonl,
    lines,
    read,
    table,
    with_plos,
    write,
    write_references,
    zipped,
)

OWN, TEXT = SUMMARIES["plos"], CLEAN["plos.txt"]
PAIRS = list(zip(IDS["plos"], OWN, strict=True))[::-1]
BY_ID = [{"id": key, "generated_summary": text} for key, text in PAIRS]
ROWS = [("id", "summary"), *PAIRS]


def under(prefix):
    return {prefix + name: text for name, text in CLEAN.items()}


FORMS = {
    "wrapping folder": under("output/"),
    "a folder each": {"Data/plos.txt": TEXT, "a/b/elife.txt": CLEAN["elife.txt"]},
    "a zip each": {f"{name[:-4]}.zip": zipped({name: text}) for name, text in CLEAN.items()},
    "inner zip": {"x.ZIP": zipped(under("run/"))},
    "zip and unpacked twin": {"x.zip": zipped(CLEAN), **under("x/")},
    "the same summaries twice": {**CLEAN, "plos.jsonl": jsonl(BY_ID)},
    "litter": {
        **CLEAN,
        "__MACOSX/._plos.txt": b"\0\5\26\7",
        "__MACOSX/._x.zip": b"\0\5\26\7",
        ".DS_Store": b"\0\0\0\1Bud1",
        ".ipynb_checkpoints/elife-checkpoint.txt": "old",
        ".ipynb_checkpoints/elife.txt": "old",
        "metadata": "description: results",
        "paper.pdf": b"%PDF-1.7",
        "PLOS_val.jsonl": jsonl(RECORDS["plos"]),
    },
    "letter case": {"PLOS.txt": TEXT, "eLife.TXT": CLEAN["elife.txt"]},
    "backslashes": under("run\\"),
    "doubled ending": with_plos(TEXT, "plos.txt.txt"),
    "hidden ending": with_plos(jsonl(BY_ID), "plos.jsonl.txt"),
    "CRLF": with_plos(lines(OWN, "\r\n")),
    "CR": with_plos(lines(OWN, "\r")),
    "CR CR LF": with_plos(lines(OWN, "\r\r\n")),
    "no final newline": with_plos(TEXT[:-1]),
    "empty lines at the end": with_plos(TEXT + "\n \n\t\n"),
    "spaces around": with_plos(lines(f"  {text}\t" for text in OWN)),
    "marks of joined files": with_plos(lines("\ufeff" + text for text in OWN)),
    **{
        encoding: with_plos(TEXT.encode(encoding))
        for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
    },
    "double spaced": with_plos(lines(OWN, "\n\n")),
    "double spaced between": with_plos("\r\n\r\n".join(OWN)),
    "JSON Lines by id": with_plos(jsonl(BY_ID), "plos.jsonl"),
    "JSON Lines in order": with_plos(jsonl({"Summary": text} for text in OWN), "plos.jsonl"),
    "JSON Lines of strings": with_plos(jsonl(OWN) + "\n\n", "plos.jsonl"),
    "JSON Lines named .json": with_plos(jsonl(BY_ID).encode("utf-16"), "plos.json"),
    "prediction beside the reference": with_plos(
        jsonl({**r, "prediction": text} for r, text in zip(RECORDS["plos"], OWN, strict=True)),
        "plos.jsonl",
    ),
    "paragraphs in a record": with_plos(
        jsonl({"summary": text.replace("; ", ";\r\n\r\n")} for text in OWN), "plos.jsonl"
    ),
    "lists of sentences": with_plos(
        jsonl({"summary": text.split(" ", 1)} for text in OWN), "plos.jsonl"
    ),
    "JSON list of records": with_plos(json.dumps(BY_ID, indent=2), "plos.json"),
    "JSON list of strings": with_plos(json.dumps(OWN), "plos.json"),
    "JSON object by id": with_plos(json.dumps(dict(PAIRS)), "plos.json"),
    **{
        f"CSV with {name}": with_plos(table(ROWS, delimiter=mark), "plos.csv")
        for name, mark in {"commas": ",", "semicolons": ";", "tabs": "\t", "bars": "|"}.items()
    },
    "TSV joined by hand": with_plos(lines("\t".join(row) for row in ROWS), "plos.tsv"),
    "CSV all quoted": with_plos(table(ROWS, quoting=csv.QUOTE_ALL), "plos.csv"),
    "CSV of one column": with_plos(table([["summary"], *([t] for t in OWN)]), "plos.csv"),
    "CSV of one unquoted column": with_plos(lines(["summary", *OWN]), "plos.csv"),
    "CSV from pandas": with_plos(table([("", "Prediction"), *enumerate(OWN)]), "plos.csv"),
    "CSV from a spreadsheet": with_plos(
        table(
            [["sep=;"], ["Summary", ""], [], ["", " ID ", "Generated Summary", ""]]
            + [["", key, text.replace("; ", ";\n"), ""] for key, text in PAIRS]
            + [["", "", "", ""]],
            delimiter=";",
        ).encode("utf-8-sig"),
        "plos.csv",
    ),
}
WARNED = {"cp1252": "encoding", "double spaced": "double_spaced"}
WARNED |= {"double spaced between": "double_spaced", "litter": "metadata_file"}


def scores_of(folder, files):
    write_references(folder / "ref")
    write(folder / "res", files)
    assert score([str(folder), str(folder / "out")]) == 0
    return (folder / "out" / "scores.txt").read_bytes()


@pytest.fixture(scope="module")
def clean_scores(tmp_path_factory):
    return scores_of(tmp_path_factory.mktemp("clean"), CLEAN)


@pytest.mark.parametrize("form", FORMS)
def test_a_form_scores_as_the_clean_files_do(tmp_path, clean_scores, form):
    assert scores_of(tmp_path, FORMS[form]) == clean_scores


@pytest.mark.parametrize("form", FORMS)
def test_a_zipped_form_gives_the_same_summaries(tmp_path, form):
    submission = read(tmp_path, zipped(FORMS[form]))
    assert as_lists(submission) == SUMMARIES
    assert [w.code for w in submission.warnings] == ([WARNED[form]] if form in WARNED else [])


def test_the_encoding_warning_names_the_encoding_and_lines(tmp_path):
    (warning,) = read(tmp_path, FORMS["cp1252"]).warnings
    assert "Windows-1252" in warning.message
    assert warning.lines == warning.positions == (1, 2, 3, 4, 5, 6)


@pytest.mark.parametrize("mark", ["\u2028", "\u2029", "\x85", "\f", "\v", "\x1c"])
def test_only_cr_and_lf_break_lines(tmp_path, clean_scores, mark):
    odd = [text.replace(" need ", f" need{mark}") for text in OWN]
    assert as_lists(read(tmp_path, with_plos(lines(odd))))["plos"] == odd
    assert scores_of(tmp_path, with_plos(lines(odd))) == clean_scores


def test_a_summary_in_a_plain_tsv_may_begin_with_a_quotation(tmp_path):
    quoting = [f'"Look" they say. {text}' for text in OWN]
    rows = ["id\tsummary", *map("\t".join, zip(IDS["plos"], quoting, strict=True))]
    assert as_lists(read(tmp_path, with_plos(lines(rows), "plos.tsv")))["plos"] == quoting


@pytest.mark.parametrize("given", [2, 6])
@pytest.mark.parametrize("by_id", [False, True])
def test_a_limit_takes_a_whole_file_or_one_of_that_length(tmp_path, given, by_id):
    files = (
        with_plos(jsonl(BY_ID[-given:]), "plos.jsonl") if by_id else with_plos(lines(OWN[:given]))
    )
    submission = read(tmp_path, files, limit=2)
    assert as_lists(submission) == {name: texts[:2] for name, texts in SUMMARIES.items()}


def test_lists_are_stripped_and_keyed_in_any_case(tmp_path):
    references = load_references(write_references(tmp_path), RULES)
    given = {name.upper(): [f" {text}\n" for text in texts] for name, texts in SUMMARIES.items()}
    assert as_lists(submission_from(given, references, RULES)) == SUMMARIES


def test_real_systems_are_read_as_the_official_script_reads_them(shared_data):
    mini = load_references(shared_data / "val-mini", RULES)
    full = load_references(shared_data / "val-full", RULES)
    systems = sorted((shared_data / "systems").glob("*/submission"))
    assert systems
    for system in systems:
        references = full if system.parent.name.endswith("full") else mini
        for name, texts in read_submission(system, references, RULES).summaries.items():
            with (system / f"{name}.txt").open(encoding="utf-8") as file:
                assert list(texts) == [line.strip() for line in file.readlines()]
