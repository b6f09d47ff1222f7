"""Until compare imports `uncertainty`."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

from layscore.ranking import uncertainty
from layscore.ranking.uncertainty import RESAMPLES, has_examples

__all__ = ["RESAMPLES", "has_examples", "paired_sample"]


def paired_sample(entries: Any, keys: Sequence[str], find_metric: Any) -> Any:
    rules: Any = SimpleNamespace(metric=find_metric)
    return uncertainty.paired_sample(entries, keys, rules)
