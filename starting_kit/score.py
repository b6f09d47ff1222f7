"""Score a submission against the kit's references, with the server's package and versions.

The first run installs them in the kit's own .venv. Other options go to `layscore score`.
"""

import argparse
import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path

KIT = Path(__file__).resolve().parent
TOOLS = KIT / "tools"
VENV = KIT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")


def fail(message: str) -> int:
    print(message, file=sys.stderr)
    return 4


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("submission", help="a folder or a zip; give it before any other option")
    parser.add_argument("--metrics", help="only these, such as rouge,readability")
    parser.add_argument("--out", default="results", help="the folder to write (default: results)")
    arguments, others = parser.parse_known_args()
    if not (TOOLS / "kit.json").is_file():
        return fail("tools/ is missing: unzip the whole kit. In a checkout, use `layscore score`.")
    settings = json.loads((TOOLS / "kit.json").read_bytes())
    if not settings["has_references"]:
        return fail(
            "This phase's references are hidden, so its scores cannot be reproduced locally. "
            "Run check.py here, and score.py in the validation kit."
        )
    needs_models = bool(settings["model_metrics"])
    if arguments.metrics:
        others += ["--metrics", arguments.metrics]
        chosen = {name.strip().lower() for name in arguments.metrics.split(",")}
        needs_models = bool(chosen & set(settings["model_metrics"]))
    requirement = f"./{settings['wheel']}{'[neural]' if needs_models else ''}"
    if not is_installed(requirement):
        if sys.version_info < (3, 11):
            return fail("Scoring needs Python 3.11 or later. Run this script with such a Python.")
        # A slip in the files should not cost a long download first.
        check = [sys.executable, str(KIT / "check.py"), arguments.submission]
        is_upload = not any("field" in word or "datasets" in word or "=" in word for word in others)
        if is_upload and (status := subprocess.call(check, stdout=subprocess.DEVNULL)):
            return status
        if not install(requirement):
            return fail(f"Installing failed; the reason is above. Delete {VENV} and try again.")
    command = [str(PROGRAMS / "layscore"), "score", arguments.submission]
    if not any(word.startswith("--protocol") for word in others):
        others = ["--protocol", str(KIT / "data" / "protocol.yaml"), *others]  # for its own metrics
    return subprocess.call(
        [*command, "--references", str(KIT / "data"), "--out", arguments.out, *others]
    )


def stamp(requirement: str) -> bytes:
    """What was installed, and where: a virtual environment breaks when it is moved.

    The requirement comes last, so the stamp with the extra begins with the stamp without it.
    """
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(TOOLS.glob("*.whl"))))
    return os.fsencode(f"{VENV}\n{digest.hexdigest()}\n{requirement}")


def is_installed(requirement: str) -> bool:
    record = VENV / "installed.txt"
    return record.is_file() and record.read_bytes().startswith(stamp(requirement))


def install(requirement: str) -> bool:
    print(f"Installing layscore in {VENV}. This happens once.", file=sys.stderr)
    pip = [str(PROGRAMS / "python"), "-m", "pip", "--disable-pip-version-check"]
    if subprocess.call([sys.executable, "-m", "venv", "--clear", str(VENV)]) or subprocess.call(
        [*pip, "install", "--quiet", "-c", "constraints.txt", requirement], cwd=TOOLS
    ):
        return False
    (VENV / "installed.txt").write_bytes(stamp(requirement))
    return True


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
