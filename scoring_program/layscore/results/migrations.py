"""What earlier releases stored, in today's terms. Later formats of a result only add fields."""

from typing import Any

# biolaysumm-2024 gained metrics, and with them another hash. Its other columns are the same.
_SAME_RULES = {"901c82894abfe69d": "3479872e90655683"}


def migrated_result(data: dict[str, Any]) -> dict[str, Any]:
    signature = data.get("signature")
    if isinstance(signature, dict) and str(signature.get("protocol_hash")) in _SAME_RULES:
        signature["protocol_hash"] = _SAME_RULES[signature["protocol_hash"]]
    return {"format": 1} | data


def migrated_texts(line: dict[str, Any]) -> dict[str, Any]:
    if "reference" in line:
        line |= {"format": 2, "references": [line.pop("reference")]}
    return line
