"""Blind sheets for raters, and the key that says whose each summary is."""

import itertools
import random
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from layscore.errors import SetupError
from layscore.files import spreadsheet, write_files
from layscore.inputs.fields import plain
from layscore.ratings.reading import KEY, NO_CRITERIA, fingerprint, require_same_ids
from layscore.results.result import Result
from layscore.results.texts import TEXTS, Texts

_LETTERS = "bcdfghjkmnpqrstvwxz"  # no code is a word, a number or a date


def write_sheets(
    results: Mapping[str, Result],
    out: Path,
    examples: int,
    raters: int,
    criteria: Sequence[str],
    seed: int = 0,
) -> list[str]:
    """Every rater gets every system's summary of the same examples. Returns the sheets' names."""
    if len({plain(name) for name in criteria} - {"", *NO_CRITERIA}) < len(criteria):
        raise SetupError("--criteria: give each its own name, unlike the sheet's other columns.")
    require_same_ids(results)
    texts = {system: _texts(system, results[system]) for system in sorted(results)}
    chosen = _choose([set(found) for found in texts.values()], examples, random.Random(seed))
    # A rater can guess the seed and the systems' names, and must not be able to redo the shuffle.
    hashes = [(system, results[system].submission_hash) for system in texts]
    generator, codes = random.Random(repr((seed, examples, hashes))), dict[str, None]()
    while len(codes) < len(chosen) * len(texts):
        codes["".join(generator.choices(_LETTERS, k=6))] = None
    items = dict(zip(itertools.product(chosen, texts), codes, strict=True))

    def sheet(rater: str) -> Iterable[Sequence[str]]:
        yield "item", "rater", "dataset", "id", "reference", "summary", *criteria, "comment"
        for example in generator.sample(chosen, len(chosen)):
            for system in generator.sample([*texts], len(texts)):
                shown, blanks = texts[system][example], [""] * (len(criteria) + 1)
                about = items[example, system], rater, *example
                yield *about, shown.reference, shown.summary, *blanks

    sheets = {f"rater-{n}.csv": _csv(sheet(f"rater-{n}")) for n in range(1, raters + 1)}
    key = [(code, s, *e, fingerprint(texts[s][e].summary)) for (e, s), code in items.items()]
    files = {KEY: _csv([("item", "system", "dataset", "id", "fingerprint"), *key]), **sheets}
    # Sheets that are out with their raters can only be read with the key that was made for them.
    if (out / KEY).is_file() and (out / KEY).read_bytes() != files[KEY].encode(errors="replace"):
        raise SetupError(f"{out / KEY} is the key of another sample. Choose another --out.")
    write_files(out, files, private=files)
    return [*sheets]


def _texts(system: str, result: Result) -> dict[tuple[str, str], Texts]:
    if not result.texts:
        raise SetupError(f"{system} has no {TEXTS}. Score it with `layscore score --out`.")
    return {(name, line.id): line for name, lines in result.texts.items() for line in lines}


def _choose(
    scored: Sequence[set[tuple[str, str]]], count: int, generator: random.Random
) -> list[tuple[str, str]]:
    """The datasets take turns, since each weighs the same in a score."""
    shared = sorted(set.intersection(*scored))
    if count > len(shared):
        raise SetupError(f"--examples is {count}, but the results share only {len(shared)}.")
    datasets = [list(group) for _, group in itertools.groupby(shared, lambda example: example[0])]
    turns = itertools.zip_longest(*(generator.sample(group, len(group)) for group in datasets))
    return [example for turn in turns for example in turn if example][:count]


def _csv(rows: Iterable[Sequence[str]]) -> str:
    header, *others = rows
    records = [dict(zip(header, row, strict=True)) for row in others]
    return "\ufeff" + spreadsheet(records)  # by the mark, Excel knows UTF-8
