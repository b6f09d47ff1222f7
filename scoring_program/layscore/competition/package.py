"""This layscore's own files: the templates, and the package as workers and participants get it."""

import base64
import hashlib
import tomllib
from pathlib import Path

from layscore import __version__
from layscore.errors import SetupError
from layscore.files import folder_members, write_zip

PACKAGE = Path(__file__).resolve().parent.parent


def template(name: str) -> Path:
    """A path of the repository's top level, which a released wheel installs beside the package."""
    for root in (PACKAGE.parent / "layscore_templates", PACKAGE.parent.parent):
        if (root / "starting_kit").is_dir():
            return root / name
    raise SetupError("This copy of layscore came with a kit, and only scores. Install a release.")


def program_files() -> dict[str, Path]:
    scripts = {n: template(f"scoring_program/{n}") for n in ("metadata", "score.py", "rank.py")}
    return {**scripts, "LICENSE": template("LICENSE"), **folder_members(PACKAGE, "layscore/")}


def write_wheel(folder: Path) -> Path:
    """Without the templates: participants get this wheel, and the sample has hidden references."""
    project = tomllib.loads(template("pyproject.toml").read_text(encoding="utf-8"))["project"]
    fields = ["Metadata-Version: 2.4", "Name: layscore", f"Version: {__version__}"]
    fields += ["License-Expression: Apache-2.0", f"Requires-Python: {project['requires-python']}"]
    fields += [f"Requires-Dist: {library}" for library in project["dependencies"]]
    for extra, libraries in project["optional-dependencies"].items():
        fields += [f"Provides-Extra: {extra}"]
        fields += [f'Requires-Dist: {library}; extra == "{extra}"' for library in libraries]
    about = {
        "METADATA": "\n".join([*fields, "License-File: LICENSE", ""]),
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "entry_points.txt": f"[console_scripts]\nlayscore = {project['scripts']['layscore']}\n",
        "licenses/LICENSE": template("LICENSE").read_text(encoding="utf-8"),
        "licenses/licences.md": template("docs/licences.md").read_text(encoding="utf-8"),
    }
    info, record = f"layscore-{__version__}.dist-info", ""
    members = {name: p.read_bytes() for name, p in folder_members(PACKAGE, "layscore/").items()}
    members |= {f"{info}/{name}": text.encode() for name, text in about.items()}
    for name, content in members.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
        record += f"{name},sha256={digest},{len(content)}\n"
    members[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()
    return write_zip(folder / f"layscore-{__version__}-py3-none-any.whl", members)
