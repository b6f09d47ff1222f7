"""`layscore score`."""

import argparse
from pathlib import Path

from layscore.cli import arguments
from layscore.cli.batch import Batch
from layscore.cli.input_arguments import add_inputs, load_inputs, protocol_folder
from layscore.errors import BAD_SUBMISSION, note
from layscore.protocols import load_protocol
from layscore.report import console
from layscore.runtime.runtime import PRECISIONS, reuse_freed_memory
from layscore.scoring.scorer import Scorer
from layscore.wording import visible

_SOURCES = "folders or zips, a submission each, or a platform's zip of all of them"
_KEYWORDS = ("metrics", "datasets", "limit", "device", "scheduler", "precision", "on_invalid")


def add_arguments(parser: argparse.ArgumentParser, sources: str = _SOURCES) -> None:
    add = parser.add_argument
    add_inputs(parser, sources)
    add("--out", type=Path, required=True, metavar="DIR", help="where the results go")
    arguments.add_protocol(parser)
    arguments.add_metrics_and_models(parser)
    add("--limit", type=arguments.positive_int, metavar="N", help="only each dataset's first N")
    add("--device", default="auto", help="cpu, cuda, cuda:1 or cuda:0,cuda:1; auto: any CUDA")
    add("--scheduler", metavar="ADDRESS", help="run the models on this Dask cluster")
    add("--precision", choices=PRECISIONS, default="fp32", help="bf16 is faster, and unofficial")
    add("--on-invalid", choices=("refuse", "worst"), default="refuse", help="for unusable lines")
    cache = parser.add_mutually_exclusive_group().add_argument
    cache("--cache", type=Path, metavar="DIR", help="default: $LAYSCORE_CACHE or the user's cache")
    cache("--no-cache", action="store_true", help="neither read nor write a cache")


def scorer_for(args: argparse.Namespace) -> Scorer:
    reuse_freed_memory()
    options = {name: getattr(args, name) for name in _KEYWORDS}
    options |= {"models": dict(args.model), "cache": args.cache or not args.no_cache}
    return Scorer(load_protocol(args.protocol, protocol_folder(args)), **options)


def run(args: argparse.Namespace) -> int:
    scorer = scorer_for(args)
    references, rules = load_inputs(args, scorer.rules, need_reference=scorer.reads_references)
    batch = Batch(scorer, references, rules, args.out)
    with console.showing_log():
        runs = batch.score(args.sources)
    results = {run.name: run.result for run in runs if run.result}
    console.show_warnings(results, named=len(runs) > 1)
    if results:
        print(f"\n{console.score_table(results)}\nResults: {visible(str(batch.last_place))}")
    refused = [run.name for run in runs if not run.result]
    if refused and len(runs) > 1:
        note(f"Refused, for the reasons above: {', '.join(refused)}")
    return BAD_SUBMISSION if refused else 0
