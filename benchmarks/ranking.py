"""Time `layscore rank` and `compare` on invented results: python -m benchmarks.ranking [TEAMS...]

Each command runs in a new process with --out, so the figures include imports, reading the
results and their texts, and the report. A table of 20 times as many teams is ranked too.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from tabulate import tabulate

from layscore.protocols import load_protocol
from layscore.results.result import RESULT, DatasetResult, Examples, Result
from layscore.results.signature import Signature
from layscore.results.texts import TEXTS, Texts, texts_file

EXAMPLES_PER_DATASET = 142  # BioLaySumm's test sets
WORDS = 250
COMMANDS = [["rank"], ["compare", "--baseline", "team-0"], ["compare"]]
CHILD = """
import resource, sys
from layscore.cli.main import main
assert main(sys.argv[1:]) == 0
unit = 1 if sys.platform == "darwin" else 1024
used = resource.getrusage(resource.RUSAGE_SELF)
print(used.ru_utime + used.ru_stime, used.ru_maxrss * unit)
"""


def write_results(folder: Path, teams: list[str]) -> None:
    """Teams of different skill on articles of different difficulty, plus noise."""
    protocol = load_protocol()
    generator = np.random.default_rng(0)
    keys, shape = protocol.keys, (len(protocol.keys), EXAMPLES_PER_DATASET)
    difficulty = {name: generator.normal(40, 5, shape) for name in protocol.datasets}
    ids = tuple(map(str, range(EXAMPLES_PER_DATASET)))
    signature = Signature(
        protocol=protocol.name,
        protocol_hash=protocol.digest,
        references_hash="invented",
        examples=dict.fromkeys(protocol.datasets, EXAMPLES_PER_DATASET),
        models={},
        precision="fp32",
        libraries={},
    )
    vocabulary = np.array([f"w{number}" for number in range(5000)], dtype=object)

    def texts() -> list[str]:
        drawn = generator.choice(vocabulary, (EXAMPLES_PER_DATASET, WORDS))
        return [" ".join(words) for words in drawn.tolist()]

    references = {name: texts() for name in protocol.datasets}
    for team in teams:
        skill = generator.normal(0, 2, (len(keys), 1))
        datasets = {}
        for name, articles in difficulty.items():
            values = articles + skill + generator.normal(0, 4, shape)
            means = dict(zip(keys, values.mean(axis=1).tolist(), strict=True))
            datasets[name] = DatasetResult(
                title=name,
                scores=means,
                intervals={key: (mean - 1, mean + 1) for key, mean in means.items()},
                examples=Examples(ids=ids, values=dict(zip(keys, values.tolist(), strict=True))),
            )
        scores = {k: float(np.mean([d.scores[k] for d in datasets.values()])) for k in keys}
        result = Result(
            signature=signature,
            submission_hash=team,
            columns=protocol.columns,
            aspects=protocol.aspects,
            overall=protocol.overall,
            scores=scores,
            intervals={key: (score - 1, score + 1) for key, score in scores.items()},
            datasets=datasets,
        )
        (folder / team).mkdir(parents=True)
        (folder / team / RESULT).write_text(result.to_json())
        lines = {
            name: [
                Texts(dataset=name, id=key, summary=summary, references=(reference,))
                for key, summary, reference in zip(ids, texts(), references[name], strict=True)
            ]
            for name in datasets
        }
        (folder / team / TEXTS).write_text(texts_file(lines))


def write_table(path: Path, teams: int) -> None:
    keys = load_protocol().keys
    scores = np.random.default_rng(0).normal(40, 5, (teams, len(keys))).round(2).tolist()
    rows = [["Team", *keys], *([f"team-{n}", *row] for n, row in enumerate(scores))]
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))


def measure(*arguments: str) -> tuple[float, float]:
    run = subprocess.run([sys.executable, "-c", CHILD, *arguments], capture_output=True, check=True)
    seconds, peak = run.stdout.split()[-2:]
    return float(seconds), int(peak) / 1e6


def main(sizes: list[int]) -> None:
    rows = []
    for teams in sizes:
        with tempfile.TemporaryDirectory() as scratch:
            write_table(table := Path(scratch, "table.csv"), 20 * teams)
            rows.append(("rank table.csv", 20 * teams, *measure("rank", str(table))))
            write_results(Path(scratch, "results"), [f"team-{n}" for n in range(teams)])
            paths = f"{scratch}/results", "--out", f"{scratch}/out"
            rows += [(" ".join(command), teams, *measure(*command, *paths)) for command in COMMANDS]
    headers = ["Command", "Teams", "Processor seconds", "Peak MB"]
    print(tabulate(rows, headers, "pipe", floatfmt=".1f"))


if __name__ == "__main__":
    main(list(map(int, sys.argv[1:])) or [100, 500])
