"""Time `layscore rank` and `compare` on invented results: python -m benchmarks.ranking [TEAMS...]

Each command runs in a new process with --out, so the figures include imports, reading the
results and their texts, and the report.
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from tabulate import tabulate

from layscore.inputs.types import Example
from layscore.protocols import load_protocol
from layscore.results.folder import RESULT, TEXTS, texts_file
from layscore.results.result import DatasetResult, Examples, Result
from layscore.results.signature import Signature

EXAMPLES_PER_DATASET = 142  # BioLaySumm's test sets
WORDS = 250
COMMANDS = [["rank"], ["compare", "--baseline", "team-0"], ["compare"]]
CHILD = """
import resource, sys
from layscore.cli.main import main
assert main(sys.argv[1:]) == 0
unit = 1 if sys.platform == "darwin" else 1024
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit)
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

    examples = {
        name: [Example(id=key, reference=text) for key, text in zip(ids, texts(), strict=True)]
        for name in protocol.datasets
    }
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
        (folder / team / TEXTS).write_text(texts_file({d: texts() for d in datasets}, examples))


def measure(command: list[str], scratch: str) -> tuple[float, float]:
    arguments = [command[0], f"{scratch}/results", "--out", f"{scratch}/out", *command[1:]]
    start = time.perf_counter()
    run = subprocess.run([sys.executable, "-c", CHILD, *arguments], capture_output=True, check=True)
    return time.perf_counter() - start, int(run.stdout.split()[-1]) / 1e6


def main(sizes: list[int]) -> None:
    rows = []
    for teams in sizes:
        with tempfile.TemporaryDirectory() as scratch:
            write_results(Path(scratch, "results"), [f"team-{n}" for n in range(teams)])
            rows += [(" ".join(command), teams, *measure(command, scratch)) for command in COMMANDS]
    print(tabulate(rows, ["Command", "Teams", "Seconds", "Peak MB"], "pipe", floatfmt=".0f"))


if __name__ == "__main__":
    main(list(map(int, sys.argv[1:])) or [100, 500])
