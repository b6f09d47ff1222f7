"""Arguments that several commands share."""

import argparse
from pathlib import Path


def add_protocol(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--protocol", metavar="NAME|FILE", help="see `layscore protocols`")


def add_optional_references(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--references", type=Path, metavar="DIR", help="a phase's data and rules")


def add_metrics_and_models(parser: argparse.ArgumentParser) -> None:
    add, other = parser.add_argument, "METRIC=NAME|DIR"
    add("--metrics", type=comma_list, metavar="A,B", help="any, such as rouge,readability")
    add("--model", type=_metric_and_model, action="append", default=[], metavar=other)


def _metric_and_model(text: str) -> tuple[str, str]:
    metric, _, model = text.partition("=")
    if not (metric and model):
        raise argparse.ArgumentTypeError("write it as METRIC=NAME, such as factcc=./checkpoint")
    return metric, model


def comma_list(text: str) -> list[str]:
    if not (items := [item.strip() for item in text.split(",") if item.strip()]):
        raise argparse.ArgumentTypeError("give at least one name")
    return items


def positive_int(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)
