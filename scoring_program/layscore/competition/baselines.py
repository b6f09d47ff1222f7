"""Submissions made from the public articles alone: a valid upload, and a number to beat."""

from layscore.errors import SetupError
from layscore.inputs.references import public_article
from layscore.inputs.text import on_one_line
from layscore.inputs.types import Example, InputRules, References
from layscore.sentences import count_tokens, cut_to_tokens, split_sentences

_LEAD_CHARACTERS = 10_000  # far more than a lead needs, and spares splitting a whole article


def baseline(kind: str, references: References, rules: InputRules) -> dict[str, list[str]]:
    """Each example's `abstract` or `lead`, by dataset."""
    if kind == "abstract" and (rules.hides_abstract or references.clustered):
        reason = "The abstract is an answer here" if rules.hides_abstract else "These are clusters"
        raise SetupError(f"{reason}, so no abstract is a baseline. Use `layscore baseline lead`.")
    summaries = {}
    for dataset, examples in references.examples.items():
        summaries[dataset] = texts = [
            on_one_line(e.abstract) if kind == "abstract" else _lead(e, rules) for e in examples
        ]
        if "" in texts:
            place = f"{references.files[dataset]}, record {texts.index('') + 1}"
            raise SetupError(f"{place}: no article for a baseline. Use the phase's public data.")
    return summaries


def _lead(example: Example, rules: InputRules) -> str:
    """The first three sentences; under a token limit, as many of the first as fit."""
    sentences = [
        on_one_line(sentence)
        for paragraph in public_article(example, rules)[:_LEAD_CHARACTERS].split("\n")
        for sentence in split_sentences(paragraph)
        if any(character.isalpha() for character in sentence)
    ]
    if rules.token_limit is None or not sentences:
        return " ".join(sentences[:3])
    lead = ""
    for sentence in sentences:
        longer = f"{lead} {sentence}".lstrip()
        if count_tokens(longer.lower() if rules.lowercase else longer) > rules.token_limit:
            break
        lead = longer
    first = sentences[0].lower() if rules.lowercase else sentences[0]
    return lead or cut_to_tokens(first, rules.token_limit)
