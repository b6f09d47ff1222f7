"""A protocol with the caller's choices, and a submission's texts as its metrics get them."""

import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from layscore.errors import SetupError
from layscore.inputs.types import Example, Pair, Submission
from layscore.metrics import Column
from layscore.metrics._interface import reads_references
from layscore.metrics._outside import FunctionMetric
from layscore.protocols.rules import Protocol
from layscore.scoring.assembly import notices

MetricChoice = str | Callable[..., float]


def choose(
    protocol: Protocol, metrics: Sequence[MetricChoice], models: Mapping[str, str | Path]
) -> tuple[Protocol, tuple[Column, ...]]:
    """The protocol with these metrics and models, and the columns to score: by default, all."""
    chosen = [m.strip().lower() if isinstance(m, str) else FunctionMetric(m) for m in metrics]
    names = [m if isinstance(m, str) else m.name for m in chosen]
    functions = {m.name: m for m in chosen if isinstance(m, FunctionMetric)}
    if twice := [name for name in functions if [*names, *protocol.metric_names].count(name) > 1]:
        raise SetupError(f"Two metrics are called {twice[0]}. Rename the function.")
    if beyond := [c.key for c in protocol.columns if not c.metric and c.key.lower() in names]:
        raise SetupError(f"layscore cannot compute {', '.join(beyond)}, which no metric gives.")
    try:
        protocol = protocol.model_copy(update={"functions": functions}).with_metrics(names)
        for metric, model in models.items():
            protocol = _with_model(protocol, metric.lower(), str(model))
        protocol.scoring_rules()  # which validates the new metrics' options
    except (LookupError, ValueError) as error:
        raise SetupError(f"Check --metrics: {error.args[0]}.") from None
    columns = tuple(c for c in protocol.columns if c.metric in (names or protocol.metric_names))
    if not columns:
        raise SetupError(f"No column of {protocol.name} names a metric. It can only be ranked.")
    return protocol, columns


def _with_model(protocol: Protocol, metric: str, model: str) -> Protocol:
    usual = metric in protocol.metric_names and getattr(protocol.options(metric), "model", None)
    if not usual:
        raise SetupError(f"{protocol.name} runs no model for {metric}. Check --model.")
    folder = Path(model).expanduser().absolute()
    choice: str | dict[str, str] = model
    if folder.exists() or model.startswith("."):  # relative to the caller, not to the protocol
        choice = str(folder.resolve())
        if isinstance(usual, dict) and not (folder / "config.json").exists():
            choice = {dataset: str(folder / Path(name).name) for dataset, name in usual.items()}
    elif isinstance(usual, str) and usual.partition("@")[0] == model:
        choice = usual  # the same model keeps its pinned revision
    options = protocol.metrics.get(metric, {}) | {"model": choice}
    return protocol.model_copy(update={"metrics": protocol.metrics | {metric: options}})


def require_texts(
    protocol: Protocol, metrics: Sequence[str], submission: Submission, with_references: bool = True
) -> None:
    """Only what a metric reads is required, or refused for being several."""
    readers = [m for m in metrics if reads_references(protocol.metric(m), protocol.options(m))]
    readers = readers if with_references else []
    single = [m for m in readers if not getattr(protocol.metric(m), "SEVERAL_REFERENCES", False)]
    of_articles = [m for m in metrics if protocol.metric(m).READS_SOURCE]
    for dataset, examples in submission.examples.items():
        several = [bool(example.other_references) for example in examples]
        bare = [not example.source.strip() for example in examples]
        is_cluster = [dataset in submission.references.clustered]
        for concerned, faulty, fault, remedy in [
            (readers, [not e.reference for e in examples], "no reference", "Give --references"),
            (single, several, "several references", "Give one each"),
            (of_articles, is_cluster, "clusters of articles", "Join each into a field `article`"),
            (of_articles, bare, "no article", "Give --articles"),
        ]:
            if concerned and any(faulty):
                others = ",".join(m for m in metrics if m not in concerned)
                raise SetupError(
                    f"{submission.references.files.get(dataset, dataset)}: record "
                    f"{faulty.index(True) + 1} has {fault}, and {', '.join(concerned)} must read "
                    f"exactly one. {remedy}{others and f', or choose --metrics {others}'}."
                )


def composed(submission: Submission) -> Submission:
    """With accents and their letters as single characters, where the protocol allows."""
    if not submission.rules.compose_accents:
        return submission

    def compose(example: Example) -> Example:
        texts = example.summary, example.source, *example.references
        summary, source, first, *others = (unicodedata.normalize("NFC", text) for text in texts)
        return replace(example, **vars(Pair(summary, first, source, tuple(others))))

    examples = {name: tuple(map(compose, found)) for name, found in submission.examples.items()}
    return replace(submission, examples=examples)


def as_scored(submission: Submission) -> Submission:
    """With the summaries lowercased, then cut to the token limit, where the protocol says so."""
    rules, examples, warnings = submission.rules, {}, list(submission.warnings)
    for name, found in submission.examples.items():
        texts = whole = [e.summary.lower() if rules.lowercase else e.summary for e in found]
        if rules.token_limit is not None:
            from layscore.sentences import cut_to_tokens

            texts = [cut_to_tokens(text, rules.token_limit) for text in whole]
            cut = [a != b for a, b in zip(whole, texts, strict=True)]
            fate = f"were cut to the limit of {rules.token_limit} tokens"
            warnings += notices("token-limit", name, cut, fate)
        examples[name] = tuple(replace(e, summary=t) for e, t in zip(found, texts, strict=True))
    return replace(submission, examples=examples, warnings=tuple(warnings))
