#!/usr/bin/env python3
"""Holds `kn-usher explain` and `doctor` to dumps of objects whose trouble is known.

usage: stuck.py BINARY FOLDER [CASE...], where each folder in FOLDER holds cluster.yaml and about.yaml.
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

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
    return lacking(about["names"], text) + (faults_of_doctor(binary, case, about) if "platform" in about else [])


def lacking(names: list[str], text: str) -> list[str]:
    return [f"{name!r} is not in {text}" for name in names if name.lower() not in text.lower()]


def faults_of_doctor(binary: str, case: Path, about: dict[str, Any]) -> list[str]:
    """It must lead with a cause that lies in the platform, and find none otherwise."""
    command = [binary, "doctor", "--from", str(case / "cluster.yaml"), "--format", "json"]
    run = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    if run.returncode != int(about["platform"]):
        return [f"doctor exits with {run.returncode}: {run.stdout} {run.stderr}"]
    return lacking(about["names"], json.loads(run.stdout)["causes"][0]["message"]) if about["platform"] else []


def main(binary: Path, folder: Path, names: list[str]) -> int:
    names = names or folders_with(folder, "about.yaml")
    return tally(names, lambda name: faults(str(binary), folder / name), "dumps got the right answer")


if __name__ == "__main__":
    sys.exit(main(*arguments(__doc__)))
