"""Finding and loading protocols: the built-in YAML files beside this one, or a user's."""

import contextlib
import functools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from layscore.errors import SetupError
from layscore.inputs.types import InputRules
from layscore.metrics import Column, builtin_metrics
from layscore.protocols.rules import Inputs, Protocol
from layscore.protocols.yaml_files import read_yaml

DEFAULT_PROTOCOL = "biolaysumm"
FORMAT = 1
_BUILTIN = Path(__file__).parent


def builtin_files() -> dict[str, Path]:
    return dict(sorted((path.stem, path) for path in _BUILTIN.glob("*.yaml")))


def protocol_file(references: Path) -> Path | None:
    """The reference folder's own protocol file, however its name is cased or ends."""
    if not references.is_dir():
        return None
    names = ("protocol.yaml", "protocol.yml", "protocol.yaml.txt")
    found = sorted(path for path in references.iterdir() if path.name.lower() in names)
    if len(found) > 1:
        raise SetupError(f"{found[0]} and {found[1]} are both protocol files. Remove one.")
    return found[0] if found else None


def load_protocol(choice: str | Path | None = None, references: Path | None = None) -> Protocol:
    """Load the chosen name or file; else the reference folder's own; else the default."""
    with _found(choice, references) as path:
        return _builtin(path) if path.parent == _BUILTIN else _parse(path, named=choice is not None)


def load_input_rules(
    choice: str | Path | None, references: Path | None, datasets: Sequence[str] | None = None
) -> InputRules:
    """The same protocol's rules for reading, without importing a metric of its own."""
    with _found(choice, references) as path:
        fields = {k: v for k, v in _read(path)[0].items() if k in Inputs.model_fields}
        return Inputs.parse(fields).input_rules(datasets)


@contextlib.contextmanager
def _found(choice: str | Path | None, references: Path | None) -> Iterator[Path]:
    choice = choice or (references and protocol_file(references)) or DEFAULT_PROTOCOL
    path = (isinstance(choice, str) and builtin_files().get(choice.lower())) or Path(choice)
    if not path.is_file():
        known = ", ".join(builtin_files())
        raise SetupError(f"There is no protocol {choice}. Give a YAML file, or one of {known}.")
    try:
        yield path
    except ValueError as error:
        remedy = f"Correct the file; `layscore protocols {DEFAULT_PROTOCOL}` prints a valid one."
        raise SetupError(f"{path}: {error}. {remedy}") from None


@functools.cache
def _builtin(path: Path) -> Protocol:
    return _parse(path, named=False).model_copy(update={"folder": Path()})


def _parse(path: Path, named: bool) -> Protocol:
    data, own = _read(path)
    data |= {"folder": path.parent, "named_by_user": named}
    try:
        return Protocol.parse(_with_columns(data, own))
    except LookupError as error:
        raise ValueError(f"metrics: {error.args[0]}") from None


def _read(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """All its fields, and those that the file itself states."""
    own = read_yaml(path)
    if str(stated := own.pop("format", FORMAT)) != str(FORMAT):
        raise ValueError(f"format: {stated} is not {FORMAT}. Upgrade layscore, if it is newer")
    for field in {"folder", "named_by_user", "functions"} & set(own):
        raise ValueError(f"{field}: unknown field")
    if not isinstance(own.get("metrics") or {}, dict):
        raise ValueError("metrics: give each its options, as in {rouge: {}, sari: {}}")
    data = _merge(_inherited(own), own)
    if (namesake := builtin_files().get(str(data.get("name")), path)) != path:
        data = _builtin(namesake).model_dump(include={"compose_accents", "any_metrics"}) | data
    return data, own


def _inherited(own: dict[str, Any]) -> dict[str, Any]:
    """The built-in protocol that a file extends, less the metrics that it removes or leaves out."""
    if "extends" not in own:
        return {}
    if not (file := builtin_files().get(str(own.pop("extends")).lower())):
        raise ValueError(f"extends: use one of {', '.join(builtin_files())}")
    base = _builtin(file).model_dump(exclude={"any_metrics"})
    removed = {name for name, options in (own.get("metrics") or {}).items() if options is None}
    base["columns"] = [column for column in base["columns"] if column["metric"] not in removed]
    return base


def _with_columns(data: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """Spell out the columns that are given by key, and add those of the file's other metrics."""
    metrics, aspects = data.get("metrics", {}), data.get("aspects", {})
    are_mappings = all(isinstance(field, dict) for field in (aspects, *metrics.values()))
    if not (isinstance(given := data.get("columns", []), list) and are_mappings):
        return data  # validation names the field
    draft = Protocol.model_construct(None, **data | {"columns": ()})
    columns = tuple(_spelt_out(column, index, draft) for index, column in enumerate(given))
    if "aspects" not in own:  # they follow the columns
        aspects = {c.aspect: c.direction for c in reversed(columns)} | aspects
        aspects = {column.aspect: aspects[column.aspect] for column in columns}
    draft = draft.model_copy(update={"columns": columns, "aspects": aspects})
    draft = draft.with_metrics(name for name in own.get("metrics") or () if name in metrics)
    used = {name: options for name, options in metrics.items() if name in draft.metric_names}
    return data | {"columns": draft.columns, "aspects": draft.aspects, "metrics": used}


def _spelt_out(given: Any, index: int, draft: Protocol) -> Column:
    """A column that lacks a title or a direction is a metric's default one, with what differs."""
    fields = given if isinstance(given, dict) else {"key": given}
    if not {"title", "direction"} <= fields.keys():
        names = dict.fromkeys([*draft.metrics, *builtin_metrics()])
        defaults = (column for name in names for column in draft.default_columns(name))
        if not (usual := next((c for c in defaults if c.key == fields.get("key")), None)):
            raise ValueError(f"columns.{index}: no metric has this key; add title and direction")
        if (fields.get("scale"), usual.scale) == (1, 100):  # as a fraction
            ends = usual.range and [end and end / 100 for end in usual.range]
            fields = {"range": ends, "decimals": usual.decimals + 2} | fields
        fields = usual.model_dump() | fields
    try:
        return Column.parse(fields)
    except ValueError as error:
        raise ValueError(f"columns.{index}.{error}") from None


def _merge(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Mappings merge key by key, null removes a key, and anything else replaces."""
    merged = dict(base)
    for key, value in changes.items():
        if value is None:
            merged.pop(key, None)
        elif isinstance(value, dict) and isinstance(base.get(key), dict):
            merged[key] = _merge(base[key], value)
        else:
            merged[key] = value
    return merged
