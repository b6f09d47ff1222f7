"""Tables of ratings and filled-in sheets, matched to the summaries that were scored."""

import hashlib
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from layscore.errors import SetupError, note
from layscore.inputs import fields
from layscore.inputs.records import RecordFile, ending_of
from layscore.results.result import Examples, Result
from layscore.wording import first_few, printable

KEY = "key.csv"
REPORT = "report"  # the stem of the files that `ratings report` writes
_ROLES = {
    **dict.fromkeys(("system", "team", "model"), "system"),
    **dict.fromkeys((*fields.IDS, "exampleid", "textid", "reviewid", "pmid"), "id"),
    **dict.fromkeys(("rater", "raterid", "annotator", "annotatorid"), "rater"),
    **dict.fromkeys(("worker", "workerid", "judge", "judgeid"), "rater"),
    **{name: name for name in ("dataset", "item", "fingerprint")},
}
NO_CRITERIA = {*_ROLES, *fields.POSITIONS, "summary", "reference", "comment", "comments", "notes"}
_AN_ID = re.compile(r"[\W_](?i:id)$|[a-z]I[Dd]$")
_GAPS = ("", "-", "?", "na", "n/a", "#n/a", "nan", "none", "null")
_WORDS = {"true": "1", "yes": "1", "false": "0", "no": "0"}


class Rated(NamedTuple):
    system: str
    dataset: str
    id: str


Ratings = dict[str, dict[Rated, list[float]]]  # by criterion and summary, each rater's
_Cell = tuple[str, Rated, str, Any]  # its place, the summary, the rater and the value
_Index = dict[tuple[str, ...], dict[Rated, int]]


def examples_of(system: str, result: Result) -> dict[str, Examples]:
    if found := {name: d.examples for name, d in result.datasets.items() if d.examples}:
        return found
    raise SetupError(f"{system} has no per-example scores. Score it with `layscore score`.")


def require_same_ids(results: Mapping[str, Result]) -> None:
    """Else one id would name two examples, as where only one run counts from 0."""
    first: dict[object, tuple[str, object]] = {}
    for system, result in results.items():
        ids = [examples.ids for examples in examples_of(system, result).values()]
        other, known = first.setdefault(result.signature.references_hash or system, (system, ids))
        if ids != known:
            raise SetupError(f"{other} and {system} differ in their ids. Give the references ids.")


def fingerprint(summary: str) -> str:
    """It begins with a letter, so that no spreadsheet takes it for a number."""
    return "x" + hashlib.sha256(summary.encode(errors="replace")).hexdigest()[:12]


def read_ratings(path: Path, results: Mapping[str, Result]) -> Ratings:
    """What is passed over is said on standard error."""
    require_same_ids(results)
    files = filter(_holds_ratings, sorted(path.iterdir())) if path.is_dir() else [path]
    rows, index, missing = [row for file in files for row in _rows(file)], _index(results), []
    key_file, key = (path if path.is_dir() else path.parent) / KEY, {}
    if any("system" not in about for _, about, _ in rows):  # a blind sheet
        key = {about.get("item", "").lower(): about for _, about, _ in _rows(key_file)}
    names = {fields.plain(name): name for *_, values in rows for name in values}
    cells: dict[str, list[_Cell]] = {name: [] for name in names.values()}
    for place, about, values in rows:
        if not (given := {n: v for n, v in values.items() if str(v).strip().lower() not in _GAPS}):
            continue
        if not (named := about if "system" in about else key.get(about["item"].lower())):
            raise SetupError(f"{place}: the item is not in {key_file}. Use the sheet's own key.")
        if not (summary := _find(place, named, index, results)):
            missing.append(f"{named['system']} {named['id']}")
            continue
        rater = about.get("rater", "").casefold() or place
        for name, value in given.items():
            cells[names[fields.plain(name)]].append((place, summary, rater, value))
    if missing:
        note(f"Ratings left out, as not among the results: {first_few(missing, 4)}.")
    if not (ratings := {name: found for name in cells if (found := _numbers(name, cells[name]))}):
        raise SetupError(
            f"{path} has no rating of these results ({first_few([*results])}). Fill in a number "
            "for each criterion, and name the systems and ids as the results do."
        )
    return ratings


def _holds_ratings(file: Path) -> bool:
    is_ours_or_hidden = file.name == KEY or file.name.startswith((".", "~$", f"{REPORT}."))
    is_table = ending_of(file) not in (None, "txt")
    if not (is_ours_or_hidden or is_table):
        note(f"{file} is not read: only CSV, Excel and JSON files in this folder are.")
    return is_table and not is_ours_or_hidden


def _rows(file: Path) -> Iterator[tuple[str, dict[str, str], dict[str, Any]]]:
    """Each row's place, the cells that say what was rated by whom, and the others."""
    records = RecordFile(file, usual=lambda names: fields.among(names, _ROLES))
    for number, record in records:
        place, about = f"{file}, {records.unit} {number}", dict[str, str]()
        for name, role in _ROLES.items():  # `system` comes before `model`, where there are both
            for found in fields.among(record, [name]):
                about.setdefault(role, fields.id_text(record[found]) or "")
        if not all(map(about.get, ("system", "id") if "system" in about else ("item",))):
            raise SetupError(f"{place}: what was rated? Name two columns system and id.")
        others = (n for n in record if fields.plain(n) not in NO_CRITERIA and not _AN_ID.search(n))
        yield place, about, {name: record[name] for name in others}


def _numbers(name: str, cells: list[_Cell]) -> dict[Rated, list[float]]:
    numbers = [_number(value) for *_, value in cells]
    if cells and all(number is None for number in numbers):
        note(f"The column {printable(name)} holds no number, so it is not taken for a criterion.")
        return {}
    found: dict[Rated, dict[str, float]] = defaultdict(dict)
    for (place, summary, rater, value), number in zip(cells, numbers, strict=True):
        said = f"{place}: {printable(name)} is {printable(str(value), 30)!r}"
        if number is None:
            raise SetupError(f"{said}. Give a number, such as 3 or 2.5, or leave the cell empty.")
        if (earlier := found[summary].setdefault(rater, number)) != number:
            raise SetupError(f"{said}, but the same rater gave {earlier:g} before. Keep one.")
    *others, top = sorted({number for number in numbers if number is not None}) or [0]
    if others[1:] and top - others[-1] > 2 * (others[-1] - others[0]):  # as 44 typed for 4
        note(f"{cells[numbers.index(top)][0]}: {top:g} is far above any other {printable(name)}.")
    return {summary: list(given.values()) for summary, given in found.items()}


def _number(value: Any) -> float | None:
    text = str(value).strip().lower().replace("\u2212", "-")
    if not re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text):  # 1,234 may be a thousand or one
        text = text.replace(",", ".")
    try:
        number = float(_WORDS.get(text, text))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _index(results: Mapping[str, Result]) -> _Index:
    """Each summary with its row, by its names as a spreadsheet may have changed them."""
    index: _Index = defaultdict(dict)
    for system, result in results.items():
        for name, examples in examples_of(system, result).items():
            for row, id_ in enumerate(examples.ids):
                for dataset in ("", name, result.datasets[name].title):
                    index[*map(_loosely, (system, dataset, id_))][Rated(system, name, id_)] = row
    return index


def _find(
    place: str, about: Mapping[str, str], index: _Index, results: Mapping[str, Result]
) -> Rated | None:
    system, dataset, id_ = (about.get(role, "") for role in Rated._fields)
    rows = index[*map(_loosely, (system, dataset, id_))]
    found = [s for s in rows if (s.system, s.id) == (system, id_)] or [*rows]
    if len(found) > 1:
        meant = first_few([" ".join(summary) for summary in found])
        raise SetupError(f"{place}: it could be any of {meant}. Give its dataset and exact names.")
    for summary in found if "fingerprint" in about else ():
        texts = (results[summary.system].texts or {}).get(summary.dataset)
        if texts and fingerprint(texts[rows[summary]].summary) != about["fingerprint"].lower():
            raise SetupError(
                f"{place}: {printable(system)}'s summary is not the one that was rated. Give the "
                "results that the sheets were drawn from."
            )
    return found[0] if found else None


def _loosely(name: str) -> str:
    name = unicodedata.normalize("NFKC", name).removeprefix("'").strip().casefold()
    return re.sub(r"^0*(\d+?)(\.0+)?$", r"\1", name)
