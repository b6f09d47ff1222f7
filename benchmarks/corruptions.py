"""Rules that turn a true sentence into a false one. No person or model checks the outcome."""

from __future__ import annotations

import random
import re
from collections.abc import Callable

_OPPOSITES = [
    *[("increase" + end, "decrease" + end) for end in ("", "s", "d")],
    *[("reduced", "raised"), ("higher", "lower"), ("larger", "smaller"), ("more", "less")],
    *[("faster", "slower"), ("longer", "shorter"), ("stronger", "weaker")],
    *[("promotes", "inhibits"), ("enhanced", "impaired"), ("upregulated", "downregulated")],
]
_OPPOSITE = dict(_OPPOSITES) | {second: first for first, second in _OPPOSITES}
_DIRECTION = re.compile(rf"\b({'|'.join(_OPPOSITE)})\b")
_NUMBER = re.compile(r"(?<![\w.,-])(?<!Fig )(?<!Figure )(?<!Table )\d{1,3}(?=%| [a-z]|\.\d)")
_ENTITY = re.compile(r"(?<![\w-])[A-Z][a-z]*[A-Z0-9][A-Za-z0-9]+(?![\w-])")  # genes, acronyms
_AUXILIARY = re.compile(r"\b(is|are|was|were|can|could|did|does)\b( not\b)?")

Rule = Callable[[str, str, random.Random], str | None]


def _replaced(sentence: str, found: re.Match[str] | None, new: Callable[[str], str]) -> str | None:
    if found is None or "(" in sentence[: found.start()].rpartition(")")[2]:
        return None  # what stands in brackets is mostly a citation
    return sentence[: found.start()] + new(found[0]) + sentence[found.end() :]


def number(sentence: str, article: str, generator: random.Random) -> str | None:
    def other(old: str) -> str:
        return str(int(old) * 2 + generator.randint(1, 9) if int(old) < 45 else int(old) // 3)

    return _replaced(sentence, _NUMBER.search(sentence), other)


def entity(sentence: str, article: str, generator: random.Random) -> str | None:
    """Another name from the same article, which is harder to spot than a foreign one."""
    names = sorted({n for n in _ENTITY.findall(article) if n.lower()[:3] not in sentence.lower()})
    found = _ENTITY.search(sentence) if names else None
    return _replaced(sentence, found, lambda _: generator.choice(names))


def negation(sentence: str, article: str, generator: random.Random) -> str | None:
    def flipped(old: str) -> str:
        return old.removesuffix(" not") if old.endswith(" not") else f"{old} not"

    return _replaced(sentence, _AUXILIARY.search(sentence), flipped)


def direction(sentence: str, article: str, generator: random.Random) -> str | None:
    return _replaced(sentence, _DIRECTION.search(sentence), _OPPOSITE.__getitem__)


RULES: dict[str, Rule] = {rule.__name__: rule for rule in (number, entity, negation, direction)}
