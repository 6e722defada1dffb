#!/usr/bin/env python3
"""Holds `kn-usher explain` to dumps of objects whose trouble is known.

usage: stuck.py BINARY FOLDER [CASE...], where each folder in FOLDER holds cluster.yaml and about.yaml.
"""

import json
import subprocess
import sys
from pathlib import Path

import yaml

from cases import arguments, folders_with, tally


def faults(binary: str, case: Path) -> list[str]:
    """The names must be in the first cause's sentence or, for an object that is ready, anywhere in the answer."""
    about = yaml.safe_load((case / "about.yaml").read_text(encoding="utf-8"))
    command = [binary, "explain", about["target"], "--from", str(case / "cluster.yaml"), "--format", "json"]
    run = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    if run.returncode != int(not about["ready"]):
        return [f"exit code {run.returncode}: {run.stderr.strip()}"]

    answer = json.loads(run.stdout)
    if answer["ready"] != about["ready"] or len(answer["causes"]) != int(not about["ready"]):
        return [f"ready is {answer['ready']}, with the causes {answer['causes']}"]
    text: str = run.stdout if about["ready"] else answer["causes"][0]["message"]
    return [f"{name!r} is not in {text}" for name in about["names"] if name not in text]


def main(binary: Path, folder: Path, names: list[str]) -> int:
    names = names or folders_with(folder, "about.yaml")
    return tally(names, lambda name: faults(str(binary), folder / name), "dumps got the right answer")


if __name__ == "__main__":
    sys.exit(main(*arguments(__doc__)))
