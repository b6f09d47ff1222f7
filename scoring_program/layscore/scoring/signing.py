"""What decides a run's numbers, and whether they are the official ones."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from layscore.inputs.types import Example, Submission
from layscore.metrics import Column, ModelOptions
from layscore.protocols import builtin_files, load_protocol
from layscore.protocols.rules import Protocol
from layscore.results.signature import Signature
from layscore.runtime.checkpoints import Checkpoint
from layscore.scoring.jobs import definition
from layscore.scoring.workers import library_versions


def sign(
    protocol: Protocol,
    declared: Protocol,
    columns: Sequence[Column],
    checkpoints: Mapping[tuple[str, str], Checkpoint],
    submission: Submission,
    precision: str,
) -> Signature:
    """`protocol` is `declared` with the caller's models and metrics."""
    metrics = {column.metric: protocol.metric(column.metric) for column in columns if column.metric}
    examples = [example for found in submission.examples.values() for example in found]
    counts = {name: len(found) for name, found in submission.examples.items()}
    options = protocol.model_dump(include={"lowercase", "token_limit"}, exclude_defaults=True)
    for name in metrics:
        changed = protocol.options(name).model_dump(mode="json", exclude_defaults=True)
        options |= {f"{name}.{key}": value for key, value in changed.items() if key != "model"}
    reasons, models = unofficial_reasons(protocol, list(metrics), declared), {}
    for (name, dataset), model in checkpoints.items():
        is_shared = all(checkpoints[name, other] == model for other in counts)
        models[name if is_shared else f"{name}.{dataset}"] = str(model)
        reasons += cast(ModelOptions, protocol.options(name)).file_caveats(model)
    reasons += _partial(declared, [column.key for column in columns], submission)
    if checkpoints and precision != "fp32":
        reasons.append(f"the models ran in {precision}, not fp32")
    if not all(example.summary for example in examples):
        reasons.append("blank or unusable summaries got the worst values")
    own = [column for column in protocol.columns if column.key in declared.keys]
    reads_articles = any(metric.READS_SOURCE for metric in metrics.values())
    return Signature(
        protocol=protocol.name,
        protocol_hash=protocol.model_copy(update={"columns": own}).digest,
        references_hash=references_hash(examples) if any(e.reference for e in examples) else None,
        articles_hash=_hash(example.source for example in examples) if reads_articles else None,
        examples=counts,
        definitions={name: definition(metric) for name, metric in metrics.items()},
        options=options,
        models=models,
        precision=precision if checkpoints else "fp32",
        libraries=library_versions(*(n for metric in metrics.values() for n in metric.LIBRARIES)),
        unofficial=tuple(dict.fromkeys(reasons)),
    )


def _partial(declared: Protocol, keys: Sequence[str], submission: Submission) -> Iterator[str]:
    if not declared.any_metrics:
        if left_out := [key for key in declared.keys if key not in keys]:
            yield f"not scored: {', '.join(left_out)}"
        if added := [key for key in keys if key not in declared.keys]:
            yield f"also scored: {', '.join(added)}"
    if len(submission.examples) < len(declared.datasets):
        yield f"scored on {', '.join(submission.examples)} only"
    for name, examples in submission.examples.items():
        if len(examples) < len(submission.references.examples.get(name, ())):
            yield f"scored on the first {len(examples)} examples of each dataset only"


def unofficial_reasons(
    protocol: Protocol, metrics: Sequence[str] | None = None, declared: Protocol | None = None
) -> list[str]:
    """Stand-ins, and departures from the built-in protocol of that name, or else `declared`."""
    declared, reasons = declared or protocol, []
    standard = load_protocol(protocol.name) if protocol.name in builtin_files() else declared
    ours, official = protocol.scoring_rules(), standard.scoring_rules()
    for metric in metrics or protocol.metric_names:
        options = protocol.options(metric)
        reasons += (caveats := options.caveats() if isinstance(options, ModelOptions) else [])
        given, expected = ours["metrics"][metric], official["metrics"].get(metric)
        for option in given | expected if expected is not None else ():
            if given.get(option) != expected.get(option) and not (option == "model" and caveats):
                shown = _shown(given.get(option)), _shown(expected.get(option))
                reasons.append("{} runs with {} {}, not {}".format(metric, option, *shown))
        if given == expected and _bypasses_folder(protocol, declared, metric):
            reasons.append(f"{metric} runs with a model from another folder than the protocol's")
    ours = declared.scoring_rules() | {"compose_accents": declared.compose_accents}
    official["compose_accents"] = standard.compose_accents
    free = ("metrics", "columns") if standard.any_metrics else ("metrics",)
    changed = [field for field in ours if field not in free and ours[field] != official[field]]
    differs = f"differs from that of the built-in {standard.name}"
    return reasons + [f"the field {field} {differs}" for field in changed]


def _bypasses_folder(protocol: Protocol, declared: Protocol, metric: str) -> bool:
    """Rules know a folder by its name alone, and another folder may bear the same."""
    both = declared.options(metric), protocol.options(metric)
    models = [options for options in both if isinstance(options, ModelOptions)]
    folders = (
        [(declared.folder / Path(o.model_for(dataset)).expanduser()).resolve() for o in models]
        for dataset in protocol.datasets
    )
    return bool(models) and any(usual.exists() and usual != given for usual, given in folders)


def _shown(value: Any) -> str:
    if isinstance(value, dict):
        return " and ".join(map(str, value.values()))
    return "its default" if value is None else str(value)


def references_hash(examples: Iterable[Example]) -> str:
    return _hash("\0".join(example.references) for example in examples)


def submission_hash(submission: Submission) -> str:
    return _hash(t for name, texts in sorted(submission.summaries.items()) for t in (name, *texts))


def _hash(texts: Iterable[str]) -> str:
    digest = hashlib.sha256()
    for text in texts:
        digest.update(f"{len(text)}:{text}".encode(errors="surrogatepass"))
    return digest.hexdigest()[:16]
