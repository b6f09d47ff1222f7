"""A small model-written task, and ways to save it."""

import csv
import io
import json
import warnings
import zipfile

import pytest

from layscore.checks import checked
from layscore.errors import SubmissionError
from layscore.inputs.references import load_references
from layscore.inputs.submission import read_submission
from layscore.inputs.types import DatasetRules, InputRules

PLOS, ELIFE = DatasetRules("plos", "PLOS", "plos"), DatasetRules("elife", "eLife", "elife")
RULES = InputRules((PLOS, ELIFE))
LEXICAL = """\
format: 1
name: lexical
datasets: {plos: {title: PLOS}, elife: {title: eLife}}
aspects: {Relevance: higher, Readability: lower}
columns:
  - {key: R1, title: R1, metric: rouge, output: rouge1_f, aspect: Relevance, direction: higher}
  - {key: RL, title: RL, metric: rouge, output: lcs_f, aspect: Relevance, direction: higher}
  - {key: FK, title: FK, metric: readability, output: fkgl, aspect: Readability, direction: lower}
"""
TOPICS = {
    "plos": [
        "otters kelp urchins",
        "malaria mosquitoes bednets",
        "yeast sugar ferment",
        "coral algae bleaching",
        "bats echoes moths",
        "wheat rust spores",
    ],
    "elife": [
        "neurons sleep memory",
        "zebrafish fins regrowth",
        "bees pollen dances",
        "liver insulin fasting",
    ],
}
IDS = {name: [f"{name}-{n}" for n in range(1, len(texts) + 1)] for name, texts in TOPICS.items()}


def _fill(template, topic):
    return template.format(*topic.split())


SUMMARIES = {
    name: [_fill('A naïve team’s "{0}" need {1}, and {2}; so {0} do well.', t) for t in texts]
    for name, texts in TOPICS.items()
}
RECORDS = {
    name: [
        {
            "id": key,
            "lay_summary": _fill("The {0} rely on {1}. Without {2}, they do not do well.", topic),
            "article": _fill(
                "We surveyed {0} and {1} over ten seasons . Levels of {2} rose .\n"
                "Earlier work linked {0} to {2} . Little was known of {1} . We measured both .",
                topic,
            ),
        }
        for key, topic in zip(IDS[name], texts, strict=True)
    ]
    for name, texts in TOPICS.items()
}


def lines(items, end="\n"):
    return "".join(item + end for item in items)


def jsonl(records):
    return lines(json.dumps(record, ensure_ascii=False) for record in records)


def table(rows, **options):
    text = io.StringIO()
    csv.writer(text, **options).writerows(rows)
    return text.getvalue()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a repeated name may be the point
        for name, content in members.items() if isinstance(members, dict) else members:
            archive.writestr(name, content)
    return data.getvalue()


def write(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def write_references(folder, records=RECORDS):
    files = {"PLOS_val.jsonl": jsonl(records["plos"]), "eLife_val.jsonl": jsonl(records["elife"])}
    return write(folder, {**files, "protocol.yaml": LEXICAL})


CLEAN = {f"{name}.txt": lines(texts) for name, texts in SUMMARIES.items()}


def with_plos(content, name="plos.txt"):
    return {name: content, "elife.txt": CLEAN["elife.txt"]}


def read(tmp_path, upload, **options):
    """Read `upload`, a dict of files or a zip's bytes, against the sample task."""
    references = load_references(write_references(tmp_path / "ref"), RULES)
    if isinstance(upload, dict):
        path = write(tmp_path / "res", upload)
    else:
        path = write(tmp_path, {"upload.zip": upload}) / "upload.zip"
    return checked(read_submission(path, references, RULES, **options))


def refusal_of(tmp_path, upload, **options):
    with pytest.raises(SubmissionError) as caught:
        read(tmp_path, upload, **options)
    return str(caught.value)


def as_lists(submission):
    return {name: list(texts) for name, texts in submission.summaries.items()}


TEXTS, KEYS = SUMMARIES["plos"], IDS["plos"]
ANSWERS = [record["lay_summary"] for record in RECORDS["plos"]]


def rows(**columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def as_csv(records, **options):
    return table([list(records[0]), *(record.values() for record in records)], **options)


def as_parquet(records, **options):
    pyarrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    parquet.write_table(pyarrow.Table.from_pylist(records), data := io.BytesIO(), **options)
    return data.getvalue()


def by_column(records):
    return {name: [record[name] for record in records] for name in records[0]}


SHAPES = {
    "lines.jsonl": jsonl,
    "lines.json": jsonl,
    "lines.csv": jsonl,
    "lines.out": jsonl,
    "list.json": json.dumps,
    "under a key.json": lambda r: json.dumps({"run": "a", "data": r}, indent=1),
    "lists.json": lambda r: json.dumps(by_column(r)),
    "columns.json": lambda r: json.dumps({k: dict(enumerate(v)) for k, v in by_column(r).items()}),
    "index.json": lambda r: json.dumps(dict(enumerate(r))),
    "split.json": lambda r: json.dumps({"columns": [*r[0]], "data": [[*x.values()] for x in r]}),
    "table.csv": as_csv,
    "table.json": as_csv,
    "table.tsv": lambda r: as_csv(r, delimiter="\t"),
    "titled.csv": lambda r: "Run 2;;\n\n" + as_csv(r, delimiter=";") + ";;\n",
    "mac.csv": lambda r: as_csv([{**x, "url": "a\nb"} for x in r]).replace("\r\n", "\r"),
    "fenced.csv": lambda r: f"```csv\n{as_csv(r)}```\n",
    "fenced.json": lambda r: f"```json\n{json.dumps(r)}\n```",
    "rows.parquet": as_parquet,
    "rows.csv": as_parquet,
}
