"""Submissions that are scored as given, with a warning that names the lines."""

import random
from dataclasses import replace

import pytest

from layscore.checks import find_warnings, refuse_misreading
from layscore.errors import SubmissionError
from layscore.inputs.lists import submission_from
from layscore.inputs.references import load_references
from layscore.protocols import load_protocol
from tests.inputs.samples import (
    ANSWERS,
    RECORDS,
    RULES,
    SUMMARIES,
    as_lists,
    jsonl,
    lines,
    read,
    with_plos,
    write,
    write_references,
)

OWN = SUMMARIES["plos"]
SYSTEMS = ["biomistral-3shot", "biomistral-3shot-tagged", "biomistral-5shot", "mistral-3shot"]
SYSTEMS += ["mixtral"]
ARTICLES = [record["article"].replace("\n", " ") for record in RECORDS["plos"]]
STUFFED = "Yeast eats the sugar. And makes a gas. That lifts our bread. So it is light. "


def second(text):
    return [OWN[0], text, *OWN[2:]]


SIGNS = {
    "shift": ([*OWN[:2], *OWN[3:], "Nothing more."], "shifted", (3, 4, 5)),
    "shuffle": ([OWN[n] for n in (3, 1, 0, 2, 4, 5)], "shuffled", (1, 3, 4)),
    "exchange": ([OWN[n] for n in (0, 4, 2, 3, 1, 5)], "shuffled", (2, 5)),
    "off topic": (["Tides follow moons.", "Prices fell.", *OWN[2:]], "off_topic", (1, 2)),
    **{
        token: (second(f"{OWN[1]}{token} So."), "leftover_tokens", (2,))
        for token in (
            "<pad>",
            "</s>",
            "[INST]",
            "<|eot_id|>",
            "\x1b[0m",
            "\\n",
            "<q>",
            "</t>",
            "<br/>",
        )
    },
    **{
        marked: (second(OWN[1].replace("need", marked)), "leftover_tokens", (2,))
        for marked in ("ne@@ ed", "ne ##ed", "▁need")
    },
    "bytes": (second(repr(OWN[1].encode())), "wrapped", (2,)),
    "tuple": (second(repr(("plos-2", OWN[1]))), "wrapped", (2,)),
    "list": (second(repr([OWN[1]])), "json_in_text", (2,)),
    **{
        form: (
            [form.format(n=n, text=text) for n, text in enumerate(OWN, 1)],
            "wrapped",
            (1, 2, 3, 4, 5, 6),
        )
        for form in (
            "'{text}'",
            "{n}. {text}",
            "[{n}] {text}",
            "plos-{n}: {text}",
            "Doc {n}: {text}",
        )
    },
    "the references": ([*map(str.upper, ANSWERS)], "matches_reference", (1, 2, 3, 4, 5, 6)),
    "an instruction": ([f"Summarise this: {t}" for t in OWN[:2]] + OWN[2:], "prompt_echo", (1, 2)),
    "the article": (second(f"Text: {ARTICLES[1]} Answer: {OWN[1]}"), "prompt_echo", (2,)),
    "Russian": (second("Сетки спасают от малярии в 2024 году."), "non_latin", (2,)),
    "JSON": (second(f'{{"summary": "{OWN[1]}"}}'), "json_in_text", (2,)),
    "rows": ([f"{n}\t{text}" for n, text in enumerate(OWN)], "table_in_text", (1, 2, 3, 4, 5, 6)),
    "quoted": ([f'"{text}"' for text in OWN[:3]] + OWN[3:], "table_in_text", (1, 2, 3)),
    "one summary": ([OWN[0]] * 3 + OWN[3:], "duplicates", (1, 2, 3)),
    "shared filler": ([f"{t} This is easy." for t in OWN], "shared_filler", (1, 2, 3, 4, 5, 6)),
    "stops": (second(f"{STUFFED}Nets stop the bites. And so the malaria."), "stop_stuffing", (2,)),
    "filler": (second(OWN[1] + " it is so" * 20), "repeated_filler", (2,)),
    "Greek": (second(OWN[1] + " α β γ δ ε ζ"), "padding", (2,)),
    "symbols": (second(OWN[1] + " *" * 20), "padding", (2,)),
    "copies": ([t.partition(" Little")[0] for t in ARTICLES[:2]] + OWN[2:], "copied", (1, 2)),
}


@pytest.mark.parametrize("sign", SIGNS)
def test_a_sign_is_named_with_its_lines_and_changes_nothing(tmp_path, sign):
    summaries, code, numbers = SIGNS[sign]
    submission = read(tmp_path, with_plos(lines(summaries)))
    assert as_lists(submission)["plos"] == summaries
    (warning,) = [warning for warning in submission.warnings if warning.code == code]
    assert (warning.dataset, warning.lines) == ("plos", numbers)
    assert warning.positions == numbers
    assert f"{len(numbers)} of 6 summaries (line" in warning.message
    assert not any(word in warning.message for word in ("malaria", "surveyed", "Earlier"))


def test_ordinary_science_is_no_sign(tmp_path):
    text = f"{OWN[1]} TNF-α, $\\nu$ and [Ca] rose 2.5, 3.5, 4.5, 5.5 and 6.5 times in the U.S."
    assert read(tmp_path, with_plos(lines(second(text)))).warnings == ()


def test_numbers_that_do_not_count_the_lines_are_no_sign(tmp_path):
    summaries = [f"{n} {text}" for n, text in zip((20, 3, 3, 90, 12, 7), OWN, strict=True)]
    assert read(tmp_path, with_plos(lines(summaries))).warnings == ()


def test_lines_are_those_of_the_file(tmp_path):
    warnings = read(tmp_path, with_plos(lines(second(OWN[1] + "<pad>"), "\n\n"))).warnings
    assert [(w.code, w.lines) for w in warnings] == [
        ("double_spaced", ()),
        ("leftover_tokens", (3,)),
    ]


def warnings_of(summaries, references, rules=RULES):
    return find_warnings(submission_from(summaries, references, rules))


def is_refused(summaries, references, rules=RULES):
    try:
        refuse_misreading(submission_from(summaries, references, rules))
    except SubmissionError as error:
        return str(error)
    return ""


def test_swapped_files_of_one_length(tmp_path):
    folder = write_references(tmp_path, {name: items[:4] for name, items in RECORDS.items()})
    swapped, references = (
        {"plos": SUMMARIES["elife"], "elife": OWN[:4]},
        load_references(folder, RULES),
    )
    warnings = warnings_of(swapped, references)
    assert [(w.dataset, w.code) for w in warnings] == [("plos", "swapped"), ("elife", "swapped")]
    assert is_refused(swapped, references).count("look swapped") == 2


def test_references_stand_in_for_articles_unless_they_are_hidden(tmp_path):
    bare = {
        name: [{"summary": f"{r['lay_summary']} </s>"} for r in items]
        for name, items in RECORDS.items()
    }
    references = load_references(write_references(tmp_path, bare), RULES)
    backwards = {name: [r["summary"][:-5] for r in items[::-1]] for name, items in bare.items()}
    assert "Matching another reference" in is_refused(backwards, references)
    assert {w.code for w in warnings_of(backwards, references)} == {
        "shuffled",
        "reference_artefacts",
    }
    hidden = load_references(tmp_path, RULES, hidden=True)
    assert not is_refused(backwards, hidden)
    assert [w.code for w in warnings_of(backwards, hidden)] == ["alignment_skipped"] * 2


@pytest.mark.parametrize("datasets", [None, ["laysumm"]])
def test_a_hidden_abstract_drives_no_warning(tmp_path, datasets):
    rules = load_protocol("biolaysumm-2023-controlled").input_rules(datasets)
    parts = [record["article"].split("\n") for record in RECORDS["plos"]]
    write(tmp_path, {"hidden/val.jsonl": jsonl(RECORDS["plos"])})
    write(tmp_path, {"public/val.jsonl": jsonl({"article": body} for _, body in parts)})
    hidden = load_references(tmp_path / "hidden", rules, hidden=True)
    public = load_references(tmp_path / "public", rules, need_reference=False)
    for part, is_public in enumerate([False, True]):
        guesses = {dataset.name: [items[part] for items in parts] for dataset in rules.datasets}
        warnings = warnings_of(guesses, hidden, rules)
        assert warnings == warnings_of(guesses, public, rules)
        assert ("copied" in [warning.code for warning in warnings]) == is_public


@pytest.fixture(scope="module")
def mini(shared_data):
    return load_references(shared_data / "val-mini", RULES)


def real(shared_data, system):
    folder = shared_data / "systems" / system / "submission"
    return {n: (folder / f"{n}.txt").read_text("utf-8").strip().split("\n") for n in SUMMARIES}


def codes(summaries, references):
    return {(warning.dataset, warning.code) for warning in warnings_of(summaries, references)}


@pytest.mark.parametrize("system", SYSTEMS)
def test_real_systems_are_refused_when_misplaced_and_only_then(shared_data, mini, system):
    items = real(shared_data, system)
    assert not is_refused(items, mini)
    changed = {"plos": items["plos"][1:] + items["plos"][:1], "elife": items["elife"]}
    assert "look shifted" in is_refused(changed, mini)
    changed["plos"] = random.Random(1).sample(items["plos"], len(items["plos"]))
    assert "look shuffled" in is_refused(changed, mini)


def test_a_real_system_that_is_often_off_topic_is_told_from_a_late_shift(shared_data, mini):
    items = real(shared_data, "mistral-3shot")
    items["plos"] = items["plos"][:99] + items["plos"][100:] + items["plos"][-1:]
    assert codes(items, mini) == {("plos", "shifted"), ("elife", "off_topic")}
    assert not is_refused(items, mini)


def test_summaries_of_other_studies_are_not_refused(shared_data, mini):
    first = replace(mini, examples={**mini.examples, "plos": mini.examples["plos"][:69]})
    items = real(shared_data, "mixtral")
    assert not is_refused({**items, "plos": items["plos"][69:]}, first)


def test_mixtral_is_quiet_but_for_the_references_mixed_into_it(shared_data, mini):
    items = real(shared_data, "mixtral")
    for index in range(0, 138, 10):
        words = mini.examples["plos"][index].reference.split()
        del words[::15]
        items["plos"][index] = f"In short: {' '.join(words)}"
    (warning,) = warnings_of(items, mini)
    assert (warning.code, warning.positions) == ("matches_reference", (*range(1, 139, 10),))
