"""Submissions made from the public articles alone: a valid upload, and a number to beat."""

from collections.abc import Callable

from layscore.errors import SetupError
from layscore.inputs.references import public_article
from layscore.inputs.text import on_one_line
from layscore.inputs.types import Example, InputRules, References
from layscore.sentences import count_tokens, cut_to_tokens, split_sentences
from layscore.wording import first_few

LEAD_SENTENCES = 3
_LEAD_CHARACTERS = 10_000  # far more than a lead needs, and spares splitting a whole article


def abstract_baseline(references: References, rules: InputRules) -> dict[str, list[str]]:
    if rules.hides_abstract or references.clustered:
        reason = "The abstract is an answer here" if rules.hides_abstract else "These are clusters"
        raise SetupError(f"{reason}, so no abstract is a baseline. Use `layscore baseline lead`.")
    return _for_each(references, lambda example: on_one_line(example.abstract))


def lead_baseline(references: References, rules: InputRules) -> dict[str, list[str]]:
    """The first three sentences; under a token limit, as many of the first as fit."""
    return _for_each(references, lambda example: _lead(public_article(example, rules), rules))


BASELINES = {"abstract": abstract_baseline, "lead": lead_baseline}


def _for_each(references: References, summarise: Callable[[Example], str]) -> dict[str, list[str]]:
    summaries = {}
    for dataset, examples in references.examples.items():
        summaries[dataset] = texts = [summarise(example) for example in examples]
        if empty := [example.id for example, text in zip(examples, texts, strict=True) if not text]:
            raise SetupError(
                f"{references.files[dataset]} has no article for the ids {first_few(empty, 5)}. "
                "A baseline is made from the articles: use the phase's public data."
            )
    return summaries


def _lead(article: str, rules: InputRules) -> str:
    sentences = [
        on_one_line(sentence)
        for paragraph in article[:_LEAD_CHARACTERS].split("\n")
        for sentence in split_sentences(paragraph)
        if any(character.isalpha() for character in sentence)
    ]
    if rules.token_limit is None or not sentences:
        return " ".join(sentences[:LEAD_SENTENCES])
    lead = ""
    for sentence in sentences:
        longer = f"{lead} {sentence}".lstrip()
        if count_tokens(longer.lower() if rules.lowercase else longer) > rules.token_limit:
            break
        lead = longer
    first = sentences[0].lower() if rules.lowercase else sentences[0]
    return lead or cut_to_tokens(first, rules.token_limit)
