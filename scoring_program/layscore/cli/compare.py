"""`layscore compare`."""

import argparse
from pathlib import Path

from layscore.cli.arguments import comma_list
from layscore.cli.rank import add_shared_arguments, show
from layscore.ranking.comparison import compare
from layscore.report import comparison_files as report

_KEYWORDS = ("baseline", "columns", "by", "ratings", "protocol", "resamples", "seed")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("sources", nargs="+", type=Path, metavar="RESULT", help="a folder that `score` wrote")
    add("--baseline", metavar="NAME", help="test each system against this one, not every pair")
    add("--columns", type=comma_list, action="extend", metavar="KEY,...", help="only these")
    add("--by", metavar="FIELD", help="also score each value, or quartile, of a references' field")
    add("--ratings", type=Path, metavar="FILE", help="add its criteria, on the rated examples")
    add("--protocol", metavar="FILE", help="where a corpus metric is a file of yours: its protocol")
    add("--out", type=Path, metavar="DIR", help="also write comparison.html and every format here")
    add_shared_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    comparison = compare(arguments.sources, **{k: getattr(arguments, k) for k in _KEYWORDS})
    written = []
    if out := arguments.out:
        inputs = [path for path in (*arguments.sources, arguments.ratings) if path]
        report.write_comparison(comparison, out, inputs)
        written.append(f"Report: {out / report.PAGE} (it quotes the references)")
    text = report.render_comparison_text(comparison, arguments.format)
    show(text, arguments.format, report.comparison_remarks(comparison), written)
    return 0
