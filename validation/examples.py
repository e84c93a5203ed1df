"""Runs the pairs of scripts in examples/. As a program, it records what R prints for the tests."""

import re
import subprocess
from pathlib import Path

from validation.r_process import old_rscript, own_environment

FOLDER = Path(__file__).parents[1] / "examples"
NAMES = sorted(path.stem for path in FOLDER.glob("*.R"))


def printed_by_r(name: str) -> str:
    rscript = old_rscript() if name == "old_version" else "Rscript"
    command = [rscript, "--vanilla", f"{name}.R"]
    run = subprocess.run(
        command, cwd=FOLDER, env=own_environment(), capture_output=True, text=True, check=True
    )
    return tidied(re.sub(r"^Call:\n.*\n", "", run.stdout, flags=re.MULTILINE))


def tidied(text: str) -> str:
    """Without empty lines and the spaces at the ends of lines."""
    return "".join(f"{line.rstrip()}\n" for line in text.splitlines() if line.strip())


def recorded_path(name: str) -> Path:
    return FOLDER / "printed" / f"{name}.txt"


if __name__ == "__main__":
    for name in NAMES:
        recorded_path(name).write_text(printed_by_r(name))
