"""How a result was made, and whether two results can stand in one table."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import Field

from layscore.errors import SetupError
from layscore.metrics import Column
from layscore.schema import Record
from layscore.wording import first_few


class Signature(Record):
    """All that decides a number and, for information only, the versions of the libraries."""

    protocol: str
    protocol_hash: str
    references_hash: str | None = None
    articles_hash: str | None = None  # where a metric reads them
    examples: dict[str, int]
    definitions: dict[str, str] = Field(default_factory=dict)  # each metric's version
    options: dict[str, Any] | None = None  # those not at their default; format 1 has only the hash
    models: dict[str, str]
    precision: str
    libraries: dict[str, str]
    unofficial: tuple[str, ...] = ()  # the reasons; none for an official run

    def __str__(self) -> str:
        parts = [
            *(["UNOFFICIAL"] if self.unofficial else []),
            f"protocol:{self.protocol}#{self.protocol_hash}",
            *([f"references:{self.references_hash}"] if self.references_hash else []),
            *([f"articles:{self.articles_hash}"] if self.articles_hash else []),
            *(f"n.{name}:{count}" for name, count in self.examples.items()),
            *(f"v.{name}:{version}" for name, version in self.definitions.items()),
            *(f"{name}:{model}" for name, model in self.models.items()),
            f"precision:{self.precision}",
            *(f"{name}:{version}" for name, version in self.libraries.items()),
        ]
        return " | ".join(parts)

    def facts(self, columns: Sequence[Column], by_hash: bool) -> dict[str, Any]:
        """What decides the numbers of `columns`, by name."""
        metrics = {column.metric for column in columns if column.metric}

        def concerns(name: str) -> bool:
            return name.partition(".")[0] in metrics

        options = {} if by_hash or self.options is None else self.options
        models = {f"models.{name}": model for name, model in self.models.items() if concerns(name)}
        return {
            "protocol": self.protocol,
            "protocol_hash": self.protocol_hash if by_hash else None,
            "references_hash": self.references_hash,
            "articles_hash": self.articles_hash,
            **{f"examples.{name}": count for name, count in self.examples.items()},
            **{f"columns.{c.key}": f"{c.metric}.{c.output} x {c.scale:g}" for c in columns},
            **{f"definitions.{name}": self.definitions.get(name, "1") for name in sorted(metrics)},
            **{f"options.{k}": v for k, v in options.items() if concerns(k) or "." not in k},
            **models,
            "precision": self.precision if models else None,
        }


def refuse_differences(facts: Mapping[str, Mapping[str, Any]]) -> None:
    """`facts` holds, by entry, what must agree."""
    differences = ""
    for field in dict.fromkeys(field for known in facts.values() for field in known):
        holders = defaultdict(list)
        for name, known in facts.items():
            absent = "the default" if field.startswith("options.") else "none"
            holders[absent if known.get(field) is None else str(known[field])].append(name)
        if len(holders) > 1:
            sides = (f"{value} for {first_few(names, 4)}" for value, names in holders.items())
            differences += f"\n  - {field}: {' / '.join(sides)}"
    if differences:
        raise SetupError(
            f"These results cannot be compared, because their signatures differ:{differences}\n"
            "Score them all in one run of `layscore score`."
        )


def library_notes(signatures: Sequence[Signature]) -> list[str]:
    versions = defaultdict(set)
    for signature in signatures:
        for library, version in signature.libraries.items():
            versions[library].add(version)
    mixed = [f"{name} {' and '.join(sorted(v))}" for name, v in versions.items() if len(v) > 1]
    if not mixed:
        return []
    return [f"Scored with {'; '.join(mixed)}. The metrics' definitions and models are the same."]
