"""The order of the rooms, as docs/development.md gives it."""

import ast
import re

from tests.workspace import ROOT

PACKAGE = ROOT / "scoring_program/layscore"
ROOMS = ["", *re.findall(r"^\| `(\w+)/`", (ROOT / "docs/development.md").read_text(), re.MULTILINE)]


def imports():
    """Each file's room, with every name that it imports, inside functions too."""
    for path in PACKAGE.rglob("*.py"):
        room = "".join(path.relative_to(PACKAGE).parts[:-1][:1])
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert not getattr(node, "level", 0), f"{path} has a relative import"
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((path, room, (prefix + name.name).split(".")) for name in node.names)


def test_every_folder_is_a_documented_room_and_few_files_are_loose():
    assert {path.parent.name for path in PACKAGE.glob("*/*.py")} == set(ROOMS[1:])
    assert len([path for path in PACKAGE.iterdir() if path.is_file()]) <= 7


def test_imports_point_one_way():
    backwards = [
        (str(path.relative_to(PACKAGE)), ".".join(name))
        for path, room, name in imports()
        if path != PACKAGE / "__init__.py"  # it gathers the public names, on first use
        and name[0] == "layscore"
        and name[1] in ROOMS[ROOMS.index(room) + 1 :]
    ]
    assert backwards == []


def test_only_models_imports_torch():
    assert {room for _, room, name in imports() if name[0] in ("torch", "transformers")} <= {
        "runtime",
        "metrics",
    }
