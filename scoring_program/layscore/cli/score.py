"""`layscore score`."""

from __future__ import annotations

import argparse
from pathlib import Path

from layscore.cli import arguments
from layscore.cli.input_arguments import add_inputs
from layscore.errors import BAD_SUBMISSION, note
from layscore.report import console
from layscore.runtime.runtime import DEVICES, PRECISIONS, reuse_freed_memory
from layscore.scoring.batch import score_batch
from layscore.scoring.scorer import Scorer
from layscore.wording import visible


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_inputs(parser, "folders or zips, a submission each, or a platform's zip of all of them")
    add("--out", type=Path, required=True, metavar="DIR", help="where the results go")
    arguments.add_protocol(parser)
    arguments.add_metrics_and_models(parser)
    add("--limit", type=arguments.positive_int, metavar="N", help="only each dataset's first N")
    add("--device", choices=DEVICES, default="auto", help="auto: CUDA if there is one")
    add("--precision", choices=PRECISIONS, default="fp32", help="bf16 is faster, and unofficial")
    cache = parser.add_mutually_exclusive_group().add_argument
    cache("--cache", type=Path, metavar="DIR", help="default: $LAYSCORE_CACHE or the user's cache")
    cache("--no-cache", action="store_true", help="neither read nor write a cache")


def run(args: argparse.Namespace) -> int:
    reuse_freed_memory()
    scorer = Scorer(
        args.protocol,
        metrics=args.metrics,
        datasets=args.datasets,
        limit=args.limit,
        models=dict(args.model),
        device=args.device,
        precision=args.precision,
        cache=args.cache or not args.no_cache,
    )
    fields = args.field, args.reference_field, args.article_field
    engine = scorer._engine(args.references, args.articles, fields)
    with console.showing_log():
        outcomes = score_batch(args.sources, engine, args.out, console.show_progress)
    results = {name: outcome.result for name, outcome in outcomes.items() if outcome.result}
    console.show_warnings(results, named=len(outcomes) > 1)
    if results:
        place = next(iter(outcomes.values())).folder if len(outcomes) == 1 else args.out
        print(f"\n{console.score_table(results)}\nResults: {visible(str(place))}")
    refused = [name for name in outcomes if name not in results]
    if refused and len(outcomes) > 1:
        note(f"Refused, for the reasons above: {', '.join(refused)}")
    return BAD_SUBMISSION if refused else 0
