"""Check a submission with the server's own reading code. Needs only Python 3.9 or later."""

from __future__ import annotations

import argparse
import json
import sys
from pathlib import Path

KIT = Path(__file__).resolve().parent


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("sources", nargs="+", help="a folder or a zip, or [DATASET=]FILE for each")
    parser.add_argument("--datasets", help="only these, such as elife")
    arguments = parser.parse_args()
    if not (KIT / "tools" / "kit.json").is_file():
        print(
            "tools/ is missing: unzip the whole starting kit. In a checkout, use `layscore check`.",
            file=sys.stderr,
        )
        return 4
    sys.path.insert(0, str(KIT / "tools"))
    from layscore.errors import run_guarded

    return run_guarded(lambda: check(arguments.sources, arguments.datasets))


def check(sources: list[str], names: str | None) -> int:
    from layscore.checks import checked
    from layscore.errors import SetupError
    from layscore.inputs.references import load_references
    from layscore.inputs.submission import describe_accepted, read_submission
    from layscore.inputs.types import DatasetRules, InputRules

    stored = json.loads((KIT / "tools" / "kit.json").read_bytes())["rules"]
    every = {dataset["name"]: DatasetRules(**dataset) for dataset in stored["datasets"]}
    chosen = {name.strip().lower() for name in names.split(",")} if names else set(every)
    if chosen - set(every):
        raise SetupError(f"--datasets: choose from {', '.join(every)}.")
    datasets = tuple(dataset for name, dataset in every.items() if name in chosen)
    left_out = tuple(dataset for name, dataset in every.items() if name not in chosen)
    rules = InputRules(**{**stored, "datasets": datasets, "left_out": left_out})
    references = load_references(KIT / "data", rules, need_reference=False)
    print(describe_accepted(checked(read_submission(sources, references, rules)), left_out))
    return 0


if __name__ == "__main__":
    sys.exit(main())
