"""`layscore protocols`."""

import argparse

import yaml
from tabulate import tabulate

from layscore.protocols import builtin_files, load_protocol


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME|FILE", help="print this one in full")


def run(args: argparse.Namespace) -> int:
    if args.name:
        fields = load_protocol(args.name).model_dump(mode="json", exclude_defaults=True)
        print(yaml.safe_dump({"format": 1} | fields, allow_unicode=True, sort_keys=False), end="")
    else:
        rows = [(name, load_protocol(name).description) for name in builtin_files()]
        print(tabulate(rows, tablefmt="plain"))
    return 0
