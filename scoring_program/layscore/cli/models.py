"""`layscore models`: fetch each model, load it and score one pair."""

import argparse

from layscore.cli import arguments
from layscore.competition.attachments import local_models
from layscore.errors import SetupError
from layscore.metrics import ModelOptions, Pair
from layscore.protocols import load_protocol
from layscore.report import console
from layscore.scoring.jobs import no_progress
from layscore.scoring.scorer import Scorer

_TRIAL = Pair("Mice on fibre lost weight.", "Fibre made mice lighter.", "We fed forty mice fibre.")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_protocol(parser)
    arguments.add_optional_references(parser)
    arguments.add_metrics_and_models(parser)
    parser.add_argument("--skip-local", action="store_true", help="not those named by a path")


def run(args: argparse.Namespace) -> int:
    if args.references and not args.references.exists():
        raise SetupError(f"There is no folder {args.references}. Check the path.")
    declared = load_protocol(args.protocol, args.references)
    scorer = Scorer(declared, metrics=args.metrics, models=dict(args.model), cache=False)
    protocol, failures = scorer.protocol, []
    models = {
        (metric, options.model_for(dataset)): dataset
        for metric in scorer.metrics
        if isinstance(options := protocol.options(metric), ModelOptions)
        for dataset in protocol.datasets
    }
    skipped = {name for _, name, _ in local_models(protocol) if args.skip_local}
    for (metric, name), dataset in models.items():
        if name in skipped:
            print(f"{metric}: {name} is named by a path, and was not tried")
            continue
        try:  # one that fails does not stop the others
            with console.showing_log():
                scorer.run({(name, dataset, metric): [_TRIAL]}, no_progress, keep_models=False)
            model = scorer.context(dataset, metric).checkpoint
            print(f"{metric}: {model} is ready in {model.folder}")
        except SetupError as error:
            failures.append(str(error))
    if failures:
        raise SetupError("\n".join(failures))
    if not models:
        print("These metrics need no model.")
    return 0
