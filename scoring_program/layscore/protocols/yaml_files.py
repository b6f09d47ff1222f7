"""Reading YAML as people save it, with errors that name the line."""

from collections.abc import Hashable
from pathlib import Path
from typing import Any

import yaml

from layscore.errors import SetupError
from layscore.inputs.text import as_setup_error, decode


class _NoRepeatsLoader(yaml.SafeLoader):
    """PyYAML keeps the last of two equal keys, which would drop a setting in silence."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(
                        None, None, f"{key.value} is given twice", key.start_mark
                    )
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        with as_setup_error(path):
            data = yaml.load(decode(path.read_bytes()).text, _NoRepeatsLoader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise SetupError(
            f"{path}{line}: not valid YAML ({error.problem}). Correct that line; indent with "
            "spaces, and quote text that holds a colon."
        ) from None
    except (yaml.YAMLError, ValueError):
        raise SetupError(f"{path} is not readable YAML. Save it as UTF-8 text.") from None
    if not isinstance(data, dict):
        raise SetupError(f"{path} holds no settings. Write them as `name: value`, one a line.")
    return data
